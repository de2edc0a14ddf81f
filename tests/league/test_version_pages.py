from browsing import PHONE, chromium, serve, tab  # noqa: F401
from playwright.sync_api import expect

from tankyard import Entrant
from tankyard.league import Challenge, challenge, compare

MARKUP = '</title></svg><img src=x onerror="alert(1)">'
QUICK = {"seed": 1, "workers": 1}


def test_the_pages_of_a_comparison_and_a_challenge(tmp_path, tab):  # noqa: F811
    odd, db = Entrant("Hunter", name=MARKUP), tmp_path / "t.db"
    result = compare(
        odd, "Starter", ["Spinner", Entrant("Duck", name=MARKUP)], rounds=1, max_battles=40, db=db, **QUICK
    )
    result.write_html(tmp_path / "compare.html")
    tab.goto((tmp_path / "compare.html").as_uri())
    assert tab.inner_text(".verdict") == result.conclusion()
    changes = [each.difference for each in (result, result.survival, result.damage, result.enemy_damage)]
    assert tab.locator(".tiles span").all_inner_texts() == [f"{each:+.2f}" for each in changes]
    assert tab.locator("#history td.name:not(.dim)").all_inner_texts() == [f"{MARKUP} new", "Starter old"]
    assert tab.locator("#history circle").count() == tab.locator("#opponents .range b").count() == 2
    expect(tab.locator("#settling .band")).to_be_visible()
    tab.locator("summary").first.click()
    assert "--watch {} --beside {}".format(*result.worst_pair) in tab.locator("code").first.inner_text()

    course = Challenge(MARKUP, {MARKUP: [["Spinner"]]}, rounds=1)
    scored = challenge(course, odd, battles=0, db=db)
    scored.write_html(tmp_path / "challenge.html")
    tab.set_viewport_size(PHONE)
    tab.goto((tmp_path / "challenge.html").as_uri())
    assert (tab.inner_text("h1"), tab.inner_text(".tiles span")) == (MARKUP, f"{scored.score:.2f}")
    assert (tab.locator("img").count(), tab.locator("#history circle").count()) == (0, 2)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_two_versions_play_side_by_side_in_step(tmp_path, tab, serve):  # noqa: F811
    result = compare("Hunter", "Starter", ["Spinner"], rounds=2, max_battles=2, db=tmp_path / "tankyard.db", **QUICK)
    served = serve("tournament", "--watch", result.worst_pair[0], "--beside", "Starter")
    tab.goto(served.address())
    captions = [text.split() for text in tab.locator("figcaption").all_inner_texts()]
    assert [(words[0], words[-1]) for words in captions] == list(
        zip(("Hunter", "Starter"), result.worst_pair, strict=True)
    )
    left, right = (tab.frame_locator("iframe").nth(side) for side in (0, 1))
    expect(right.locator("#field[data-tick]:not([data-tick='0'])")).to_be_visible()
    right.get_by_label("Pause").click()
    expect(left.get_by_label("Play", exact=True)).to_be_visible()
    for key in "]", "Shift+ArrowRight":
        tab.keyboard.press(key)
    for frame in left, right:
        expect(frame.locator('#field[data-round="2"][data-tick="10"]')).to_be_visible()
    assert served.interrupt()[0] == 0
