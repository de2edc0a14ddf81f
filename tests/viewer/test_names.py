"""Long names that are much alike, on a phone, on a projector and in a picture."""

from itertools import combinations

import pytest
from browsing import PHONE, PROJECTOR, cut_off, long_names
from playwright.sync_api import expect
from viewer.watching import Target, pause, wait_past

from tankyard import Battle, Entrant, Rules
from tankyard.replay.states import TankState, Tick
from tankyard.viewer.export import write_html
from tankyard.viewer.picture import draw_tick


@pytest.mark.parametrize("count", [10, 40])
def test_a_melee_can_be_read(tab, tmp_path, count):
    names = long_names(count)
    robots = [Entrant(Target, name=name) for name in names]
    Battle(robots, rounds=2, seed=1, rules=Rules(inactivity_time=1), record=tmp_path / "melee").run()
    write_html(tmp_path / "melee", tmp_path / "melee.html")
    tab.goto((tmp_path / "melee.html").as_uri())
    wait_past(tab, 0)
    pause(tab)
    for size in PHONE, PROJECTOR:
        tab.set_viewport_size(size)
        tab.keyboard.press("Home")
        tab.wait_for_function("() => tankyard.view.width === field.clientWidth && !tankyard.player.stale")
        rows = tab.locator(".scoreboard .name > span")
        shown = rows.all_inner_texts()
        assert len(set(shown)) == count
        assert all(word in text for word, text in zip(["Mk1", "Mk2", "Final", "Gonz", "Rodr"], shown, strict=False))
        assert not cut_off(tab, ".scoreboard .name > span, header > *, #transport > *")
        bottoms = rows.evaluate_all("rows => rows.map((row) => row.getBoundingClientRect().bottom)")
        assert sum(bottom <= size["height"] for bottom in bottoms) >= 10

        tags = tab.evaluate("() => tankyard.view.tags")
        assert len({tag["text"].split("  ")[0] for tag in tags}) == len(tags) >= (8 if count == 10 else 0)
        for one, other in combinations(tags, 2):
            assert any(
                a[start] + a[extent] <= b[start]
                for a, b in ((one, other), (other, one))
                for start, extent in (("left", "width"), ("top", "height"))
            )

        tab.keyboard.press("End")
        expect(tab.locator(".card tbody tr")).to_have_count(count)
        assert set(tab.locator(".card tbody .name").all_inner_texts()) == set(names)
        assert not cut_off(tab, ".card tbody .name, .card .total")


def picture(*names):
    """Only the first is alive."""
    tanks = [TankState(name, "#ffffff", 200, 200, 0, 0, 0, 0, 100, 0, name == names[0], False) for name in names]
    return draw_tick(Tick(1, 0, tanks), (400, 400)).tobytes()


@pytest.mark.parametrize("pair", [("Zoë", "Zoé"), ("Жук", "Жар"), ("坦克", "大炮"), long_names(2)])
def test_a_picture_tells_names_apart(pair):
    assert picture(*pair) != picture(*reversed(pair))
