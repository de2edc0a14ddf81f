"""Driving a robot by hand, with keys and buttons that stay down."""

import pytest
from playwright.sync_api import expect

DRIVEN = """
from tankyard import AdvancedRobot

class Driven(AdvancedRobot):
    def on_key_pressed(self, event):
        print(self.round_num + 1, "down", event.key)
        if event.key == "x":
            raise SystemExit  # which ends its round

    def on_key_released(self, event):
        print(self.round_num + 1, "up", event.key)

    def on_mouse_pressed(self, event):
        print(self.round_num + 1, "pressed", event.button)

    def on_mouse_released(self, event):
        print(self.round_num + 1, "released", event.button)
"""


@pytest.fixture
def console(tab, serve, tmp_path):
    (tmp_path / "driven.py").write_text(DRIVEN)
    tab.goto(serve("battle", "driven.py", "Duck", "--watch", "--time-limit", "off").address())
    expect(tab.locator(".banner")).to_contain_text("Your keys and mouse drive")
    tab.mouse.move(300, 300)
    return tab.locator(".console")


def test_what_is_held_through_a_death_drives_the_next_round_and_not_the_viewer(tab, console):
    tab.keyboard.down("ArrowUp")
    tab.keyboard.down("a")
    tab.mouse.down()
    expect(console).to_contain_text("1 pressed 1")
    tab.keyboard.press("x")
    expect(tab.locator(".scoreboard .dead")).to_be_visible()
    for _ in range(8):
        tab.keyboard.down("ArrowUp")  # as a held key repeats
    tab.keyboard.up("a")
    tab.keyboard.down("ArrowLeft")
    for _ in range(3):
        tab.keyboard.press("+")  # never driven with, so it is the viewer's
    expect(tab.locator("#speed-name")).to_have_text("8×")
    for line in "2 down ArrowUp", "2 down ArrowLeft", "2 pressed 1":
        expect(console).to_contain_text(line)
    assert "2 down a" not in console.inner_text()


def test_escape_lets_go_of_keys_and_buttons(tab, console):
    tab.keyboard.down("ArrowUp")
    tab.mouse.down()
    tab.mouse.down(button="right")
    expect(console).to_contain_text("1 pressed 3")
    tab.keyboard.press("Escape")
    tab.keyboard.down("ArrowUp")
    tab.keyboard.up("ArrowUp")
    tab.mouse.up()
    tab.mouse.up(button="right")
    tab.keyboard.press(" ")
    for line in "1 up ArrowUp", "1 released 1", "1 released 3":
        expect(console).to_contain_text(line)
    assert tab.inner_text("#speed-name") == "1×"
