"""A world in the viewer, in a real browser."""

from pathlib import Path

from browsing import PHONE, cut_off, long_names
from playwright.sync_api import expect

from tankyard.replay.reel import Reel
from tankyard.viewer.export import write_html
from tankyard.world import Ball, Rover, Wall, World, Zone, play

HOSTILE = "</script><img src=x onerror=alert(1)>"


def open_replay(tab, replay, folder):
    write_html(replay, folder / "replay.html")
    tab.goto((folder / "replay.html").as_uri())


def rows_at(tab, tick):
    tab.wait_for_selector("#field[data-tick]")
    tab.evaluate("tick => { tankyard.player.pause(); tankyard.player.seek(tick); }", tick)
    tab.wait_for_selector(f'#field[data-tick="{tick}"]')
    return [row.split("\t") for row in tab.locator(".world-elements tbody tr:visible").all_inner_texts()]


def colour_at(tab, x, y):
    return tab.evaluate(
        """async ([x, y]) => {
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            const context = document.getElementById("field").getContext("2d");
            return [...context.getImageData(...tankyard.view.toScreen(x, y), 1, 1).data].slice(0, 3);
        }""",
        [x, y],
    )


def test_an_exported_replay_shows_what_happened(tab, tmp_path):
    world = World(20, 10)
    world.add(Rover(1, 1.5, 90, name=HOSTILE, color=HOSTILE)).move(15)
    ball = world.add(Ball(2, 5, 90, radius=1, speed=1, color="blue"))
    world.after(3, lambda: setattr(ball, "color", "lime"))
    world.after(4, lambda: world.add(Wall(8, 3, 8, 7)))
    world.after(12, lambda: world.remove(ball))
    play(world, watch=False, record=tmp_path / "world.replay")
    open_replay(tab, tmp_path / "world.replay", tmp_path)

    assert rows_at(tab, 60) == [
        [HOSTILE, "2.000", "1.500", "90.0°", "1.00"],
        ["Ball", "3.000", "5.000", "90.0°", "1.00"],
    ]
    assert colour_at(tab, 3, 4.5) == [0, 0, 255]
    assert rows_at(tab, 420)[1][1] == "5.000"
    assert colour_at(tab, 5, 4.5) == [0, 255, 0]
    assert tab.inner_text("#time") == "7.00 s"
    assert "Collisions: 1" in tab.inner_text("#panel")
    assert tab.locator("img").count() == 0

    trail = colour_at(tab, 7.5, 1.5)
    tab.get_by_role("button", name="Off").click()
    assert colour_at(tab, 7.5, 1.5) == colour_at(tab, 12.5, 1.5) != trail

    left, top = tab.evaluate("tankyard.view.toScreen(5, 5)")
    tab.click("#field", position={"x": left, "y": top})
    tab.wait_for_selector(".world-elements .selected:has-text('Ball')")
    assert rows_at(tab, 900) == [[HOSTILE, "16.000", "1.500", "90.0°", "0.00"]]


def test_zones_and_senses_are_drawn(tab, tmp_path):
    world = World(20, 10)
    rover = world.add(Rover(1.5, 2.5, 90, color="red"))
    ball = world.add(Ball(18, 2.5, radius=1))
    world.add(Zone(10, 7.5, width=6, height=3, color="lime", name=HOSTILE))
    world.after(1, rover.can_see, ball)
    play(world, 2, watch=False, record=tmp_path / "world.replay")
    open_replay(tab, tmp_path / "world.replay", tmp_path)
    rows_at(tab, 30)
    floor = colour_at(tab, 10.5, 2.5)
    assert colour_at(tab, 7.5, 6.3)[1] > floor[1] + 20
    rows_at(tab, 61)
    assert colour_at(tab, 10.5, 2.5)[0] > floor[0] + 80
    tab.keyboard.press("s")
    assert colour_at(tab, 10.5, 2.5) == floor
    tab.get_by_role("button", name="Show").click()
    rows_at(tab, 100)
    assert colour_at(tab, 10.5, 2.5) == floor


def test_a_replay_of_version_1_plays(tab, tmp_path):
    open_replay(tab, Path(__file__).with_name("version-1.replay"), tmp_path)
    assert rows_at(tab, 60) == [
        ["Rover", "2.000", "1.000", "90.0°", "0.00"],
        ["Ball", "3.000", "2.500", "30.0°", "0.50"],
    ]


def test_a_chunk_of_the_wrong_size_is_reported(tab, tmp_path):
    with (
        Reel.open(Path(__file__).with_name("version-1.replay")) as good,
        Reel.create(tmp_path / "bad", good.header) as bad,
    ):
        bad.add_chunk(1, 0, 4096, b"short", elements=2**40, walls=0)
    open_replay(tab, tmp_path / "bad", tmp_path)
    tab.wait_for_selector("#notice:has-text('damaged')")


def test_a_scene_plays_live_and_can_be_paused_stepped_and_recorded(tab, serve, tmp_path):
    served = serve("world", "chase", "--record", "live.replay")
    tab.goto(served.address())
    tab.wait_for_selector("#live.on")
    tab.wait_for_selector('#time:text-matches("^[1-9]")')
    tab.keyboard.press("Space")
    tab.wait_for_selector("#live:not(.on)")
    tab.keyboard.press("End")
    tick = tab.evaluate("tankyard.player.tick") + 10
    tab.keyboard.press("Shift+ArrowRight")
    tab.wait_for_selector(f'#field[data-tick="{tick}"]')
    assert rows_at(tab, 0)[1][:3] == ["Red", "1.000", "1.000"]
    status, printed = served.interrupt()
    assert (status, "Still going" in printed) == (0, True)
    with Reel.open(tmp_path / "live.replay") as reel:
        assert reel.complete
        assert sum(entry.meta.get("count", 0) for entry in reel.entries) > tick


def test_the_ending_is_printed_while_the_page_is_still_up(tab, serve):
    served = serve("world", "crab", "--seconds", 0.5)
    tab.goto(served.address())
    assert served.process.stdout.readline().startswith("Still going at 0.500 s")
    assert rows_at(tab, 10)
    assert served.interrupt()[0] == 0


def test_closing_the_page_ends_an_endless_scene(tab, serve):
    served = serve("world", "chase")
    tab.goto(served.address())
    tab.wait_for_selector("#live.on")
    tab.goto("about:blank")
    printed, _ = served.process.communicate(timeout=60)
    assert (served.process.returncode, "Still going" in printed) == (0, True)


def test_a_scenes_error_is_on_its_page_and_in_its_replay(tab, serve, tmp_path):
    scene = "from tankyard.world import World\nworld = World(9, 9)\nworld.after(0.3, lambda: 1 / 0)\n"
    (tmp_path / "scene.py").write_text(scene)
    served = serve("world", "scene.py", "--record", "failed.replay")
    tab.goto(served.address())
    expect(tab.locator(".world-error")).to_contain_text("line 3")
    assert served.process.wait(timeout=60) != 0
    open_replay(tab, tmp_path / "failed.replay", tmp_path)
    expect(tab.locator(".world-error")).to_contain_text("ZeroDivisionError")


def test_every_element_is_listed_or_the_page_says_so(tab, tmp_path):
    world = World(200, 20)
    names = long_names(31)
    for number, name in enumerate(names):
        world.add(Rover(2 + 3 * number, 2, name=name))
    world.after(1, lambda: [world.add(Ball(2 + 2 * number, 10)) for number in range(80)])
    play(world, 2, watch=False, record=tmp_path / "many.replay")
    tab.set_viewport_size(PHONE)
    open_replay(tab, tmp_path / "many.replay", tmp_path)
    assert [row[0] for row in rows_at(tab, 0)] == names
    assert not cut_off(tab, ".world-elements td")
    assert "listed" not in tab.inner_text("#panel")
    assert len(rows_at(tab, 100)) == 100
    assert "The first 100 of 111 are listed" in tab.inner_text("#panel")
    tab.keyboard.press("Shift+N")
    expect(tab.locator(".world-elements .selected")).to_contain_text("160.000")
