"""The lobby of a class, in a real browser."""

from browsing import PHONE, chromium, cut_off, serve, tab  # noqa: F401
from playwright.sync_api import expect
from viewer.watching import wait_past

ROBOT = "from tankyard import Robot\n\nclass MyRobot(Robot):\n    def run(self):\n        print({!r})\n"
STUDENTS = ["Maria Fernanda Gonzalez de la Cruz", "Maria Fernanda Rodriguez de la Cruz"]


def test_a_battle_outlasts_refusals_and_is_fought_again_as_it_was(tab, serve, tmp_path):  # noqa: F811
    files = [tmp_path / "class" / student / "my_robot.py" for student in STUDENTS]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text(ROBOT.format("first draft"))
    names = [f"MyRobot ({student})" for student in STUDENTS]
    tab.goto(serve("ui", "class", "--time-limit", "off").address())
    for name in *names, "Duck":
        tab.get_by_label(name, exact=True).check()
    tab.get_by_label("Rounds").fill("1")
    tab.click(".fight")
    wait_past(tab, 0)
    for name in names:
        expect(tab.locator(".scoreboard").get_by_title(name)).to_contain_text(name.split()[3])

    tab.go_back()
    tab.get_by_label("Field width").fill("400")
    tab.get_by_label("Field height").fill("400")
    for copies, refusal in (
        (200, "holds at most"),
        (tab.locator(".copies").first.get_attribute("max"), "A battle takes"),
    ):
        tab.locator(".copies:visible").last.fill(str(copies))
        tab.click(".fight")
        expect(tab.locator(".problem")).to_contain_text(refusal)
    tab.go_forward()
    expect(tab.locator("#problem")).to_be_hidden()
    tab.locator("#speed").fill("10")
    tab.click("#play")
    expect(tab.locator(".card tbody tr")).to_have_count(3)
    tab.locator("#speed").fill("4")

    tab.click("#to-lobby")
    tab.set_viewport_size(PHONE)
    expect(tab.locator(".last-result")).to_contain_text(names[1])
    assert not cut_off(tab, ".who, .rules, .last-result tbody .name, .last-result .total, header > *")
    tab.click("#to-lobby")

    files[0].write_text("class MyRobot(:\n")
    expect(tab.locator("#problem")).to_contain_text("line 1")
    tab.keyboard.press("r")
    files[0].write_text(ROBOT.format("second draft"))
    expect(tab.locator(".console")).to_contain_text("second draft")
    facts = tab.inner_text(".scoreboard .facts")
    tab.keyboard.press("r")
    expect(tab.locator(".scoreboard .facts")).not_to_have_text(facts)
    expect(tab.locator(".scoreboard .facts")).to_contain_text("800 × 600")
    expect(tab.locator(".scoreboard .robot")).to_have_count(3)
    tab.keyboard.press("l")
    expect(tab.locator(".rules")).to_be_visible()
    expect(tab.locator(".last-result")).to_be_hidden()
    tab.reload()
    expect(tab.get_by_role("button", name="Back to the battle")).to_be_visible()
