"""Robots for the page's tests, and ways to read the page."""

from playwright.sync_api import expect

from tankyard import AdvancedRobot, Robot

MARKUP = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>"
MAGENTA_PIXELS = """() => {
    const canvas = document.getElementById("field");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += data[at] > 240 && data[at + 1] < 30 && data[at + 2] > 240;
    return count;
}"""


class Target(Robot):
    def run(self):
        pass


class Gunner(AdvancedRobot):
    """From `STARTS` it faces the target, and wins a round in about a hundred ticks."""

    def run(self):
        self.set_ahead(50)
        while True:
            if self.time % 20 == 0:
                print(f"round {self.round_num + 1} tick {self.time} {MARKUP}")
            self.set_debug_property("clock", str(self.time))
            self.set_debug_property(MARKUP, MARKUP)
            self.set_fire(3)
            self.scan()

    def on_paint(self, graphics):
        graphics.rectangle(600, 450, 100, 100, "#ff00ff", fill=True)
        graphics.text(20, 20, MARKUP)
        graphics.line(0, 0, 50, 50)
        graphics.circle(100, 500, 30)
        graphics.arc(200, 500, 30, 0, 90, fill=True)


STARTS = [(100, 300, 90), (300, 300, 0)]


def shown(tab):
    """The round and tick that the canvas last drew."""
    return tuple(int(tab.get_attribute("#field", f"data-{name}")) for name in ("round", "tick"))


def expect_at(tab, round, tick):
    expect(tab.locator(f'#field[data-round="{round}"][data-tick="{tick}"]')).to_be_visible()


def wait_past(tab, tick):
    tab.wait_for_function("tick => document.getElementById('field').dataset.tick > tick", arg=tick)


def pause(tab, key=" "):
    """Pause, and return where."""
    tab.keyboard.press(key)
    expect(tab.get_by_label("Play", exact=True)).to_be_visible()
    round, tick = int(tab.input_value("#round")), int(tab.inner_text("#time").split()[-1])
    expect_at(tab, round, tick)
    return round, tick


def value(tab, label):
    """The inspector's value under this label."""
    return tab.locator(f'.inspector dt:text-is("{label}") + dd')
