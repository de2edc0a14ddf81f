"""A model answer to each lesson: its starter, changed as its text and hint say.

They are not in the package, because a confined robot can read that.
"""

from tankyard.classroom.lessons.course import LESSONS

CHANGES = {
    "drive": {"ahead(100)": "ahead(400)"},
    "turn": {"# Turn here, then drive to flag 2.": "self.turn_right(90)\nself.ahead(500)"},
    "loop": {
        "self.ahead(200)": "while True:\n    self.ahead(200)",
        "self.turn_right(90)": "    self.turn_right(90)",
    },
    "position": {"# Now face up, and drive until y is 300.": "self.turn_to(0)\nself.ahead(300 - self.y)"},
    "fire": {'pass  # "pass" means: do nothing': "self.fire(3)"},
    "bearing": {
        "self.ahead(10)": "print(event.distance)\nself.turn_right(event.bearing)\nself.ahead(event.distance - 70)"
    },
    "dodge": {
        "while True:": "self.turn_right(90)\nself.ahead(300)\nwhile True:",
        "self.back(80)": "self.ahead(600)",
        "self.ahead(80)": "self.back(600)",
    },
    "radar": {
        "# Turn the radar by `turn`, and 15 further.": "self.set_turn_radar_right(turn + (15 if turn > 0 else -15))"
    },
    "aim": {
        "x = event.x  # where Runner is now": (
            "driven = event.velocity * event.distance / rules.bullet_speed(power)\n"
            "x = event.x + driven * math.sin(event.heading_radians)"
        ),
        "y = event.y": "y = event.y + driven * math.cos(event.heading_radians)",
    },
    "sniper": {
        "# Drive here.": (
            "if has_fired:\n"
            "    self.way = -self.way\n"
            "self.set_turn_to(direction + 90 - (30 if event.distance > 150 else 0) * self.way)\n"
            "self.set_ahead(100 * self.way)"
        ),
        "power = 2": "power = 3 if event.distance < 250 else 0.5",
        "driven = event.velocity * event.distance / rules.bullet_speed(power)": "driven = 0",
    },
}


def _changed(text, changes):
    for old, new in changes.items():
        assert text.count(old) == 1, old
        line = next(line for line in text.splitlines() if old in line)
        text = text.replace(old, new.replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))))
    return text


ANSWERS = {lesson.file: _changed(lesson.starter, CHANGES[lesson.name]) for lesson in LESSONS}
