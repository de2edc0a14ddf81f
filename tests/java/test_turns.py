"""Java plays ordinary ticks by itself and hands the rest to Python's loop. No robot may be able to tell."""

import pytest

from tankyard import AdvancedRobot, Battle, Entrant, Rules, ScannedRobotEvent


class Fidget(AdvancedRobot):
    """The twin of Fidget.java."""

    dice = depth = 0

    def roll(self, sides):
        self.dice = (self.dice * 1103515245 + 12345) % 2**31
        return (self.dice >> 8) % sides

    def see(self, where, waiting=()):
        print(self.time, where, *(f"{type(event).__name__}{event.time}" for event in waiting))

    def add_condition(self):
        def test():
            action = self.roll(30)
            if action == 0:
                self.see("condition", self.all_events)
            if action == 1:
                self.clear_all_events()
            if action < 8:
                self.remove_custom_event(test)
            return self.roll(odds) == 0

        odds = 1 + self.roll(9)
        self.add_custom_event(test, [80, 80, 80, 99, 40, 10, 5][self.roll(7)])

    def act(self, where):
        roll = self.roll
        actions = [
            *(self.execute, self.scan, self.scan),
            lambda: self.turn_gun_right(roll(60)),
            lambda: self.depth == 1 and self.ahead(roll(200) - 100),
            lambda: self.fire(1),
            lambda: self.set_fire(2),
            lambda: self.see("sees", self.all_events),
            lambda: roll(4) == 0 and self.clear_all_events(),
            lambda: self.set_interruptible(roll(3) == 0),
            lambda: roll(4) == 0 and self.add_condition(),
            lambda: self.set_turn_right(roll(90)),
            lambda: self.set_turn_radar_right(400 if roll(3) == 0 else roll(40) - 20),
            lambda: roll(40) == 0 and self.set_event_priority(ScannedRobotEvent, [10, 10, 80, 99][roll(4)]),
        ]
        self.see(where)
        self.depth += 1
        try:
            while (action := roll(24)) < 14 and self.depth < 6:
                actions[action]()
        finally:
            self.depth -= 1
        self.see("done")

    def run(self):
        self.dice = int(self.x)
        while True:
            self.act("run")
            self.execute()

    def handle(self, event):
        self.act(f"{type(event).__name__}{event.time}")

    on_scanned_robot = on_hit_by_bullet = on_hit_robot = on_bullet_hit = on_custom_event = on_win = on_death = handle


@pytest.mark.parametrize("others", [["Duck"], ["Hunter", "Brawler", "Duck", "Duck"]])
def test_a_java_robot_sees_all_that_its_python_twin_does(classes, others):
    def seen_by(robot):
        rules = Rules(width=400, height=400, inactivity_time=100)
        result = Battle([Entrant(robot, name="Fidget"), *others], rounds=20, seed=1, rules=rules, time_limit=None).run()
        assert result.errors["Fidget"] == []
        return [result.ticks, *result.consoles["Fidget"].splitlines()]

    java, python = seen_by(classes / "club" / "Fidget.class"), seen_by(Fidget)
    assert len(python) > 1000
    assert next((python[at - 5 : at + 1] for at, line in enumerate(java) if line != python[at] and at), None) is None
    assert (java[0], len(java)) == (python[0], len(python))
