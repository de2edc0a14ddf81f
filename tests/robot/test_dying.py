from scripted import fight, robot

from tankyard import Robot

IN_LINE = [(400, 100, 0), (400, 300, 0)]


def shoot(self):
    while True:
        self.fire(3)


def shot_dead(*others, **methods):
    """What the victim notes from the tick of its death on. It rocks to and fro in the line of fire."""
    notes = []

    def note(what):
        return lambda self, event: self.energy or notes.append(what)

    def rock(self):
        self.set_ahead(1000 if self.time % 6 < 3 else -1000)

    def run(self):
        self.add_custom_event(lambda: not self.energy)
        while True:
            rock(self)
            self.execute()
            if not self.energy:
                notes.append("returned")
                assert self.set_fire(1) is None

    names = "status", "hit_by_bullet", "custom_event", "death", "round_ended", "battle_ended"
    handlers = {f"on_{name}": note(name) for name in names}
    victim = robot(name="Victim", **{"run": run} | handlers | {key: each(notes) for key, each in methods.items()})
    starts = IN_LINE + [(100, 500, 0)] * len(others)
    result = fight(robot(Robot, "Gunner", run=shoot), victim, *others, starts=starts)
    assert result.errors["Victim"] == []
    return notes


def test_the_last_tick_is_like_any_other_and_the_next_blocking_call_ends_the_robot():
    assert shot_dead() == [
        *("round_ended", "status", "custom_event", "hit_by_bullet", "death", "returned"),
        *("custom_event", "battle_ended"),
    ]


def test_later_it_hears_only_of_the_end():
    assert shot_dead("Duck") == [
        *("status", "custom_event", "hit_by_bullet", "death", "returned", "custom_event"),
        *("round_ended", "battle_ended"),
    ]


def test_a_handler_that_blocks_ends_it_and_only_critical_events_are_left():
    def on_status(notes):
        return lambda self, event: self.energy or (notes.append("blocks"), self.execute(), notes.append("went on"))

    assert shot_dead(on_status=on_status) == ["round_ended", "blocks", "custom_event", "death", "battle_ended"]


def test_a_handler_that_was_blocked_goes_on_before_the_death_is_handled():
    def on_hit_by_bullet(notes):
        def handle(self, event):
            while self.energy:
                self.execute()
            notes.append("went on")

        return handle

    assert shot_dead("Duck", on_hit_by_bullet=on_hit_by_bullet)[:6] == [
        *("status", "custom_event", "went on", "went on", "death", "returned")
    ]


def test_it_keeps_the_velocity_that_it_had():
    velocities = []

    def on_status(notes):
        return lambda self, event: velocities.append((event.status.energy, event.status.velocity, self.velocity))

    shot_dead(on_status=on_status)
    (_, before, _), last = velocities[-2:]
    assert before != 0
    assert last == (0, before, before)


def test_a_sleeping_plain_robot_gets_the_hit_that_kills_it():
    seen = []

    def run(self):
        self.turn_radar_right(1e9)
        seen.append("returned")

    victim = robot(
        Robot,
        run=run,
        on_hit_by_bullet=lambda self, event: seen.append(self.energy),
        on_death=lambda self, event: seen.append("death"),
    )
    fight(robot(Robot, "Gunner", run=shoot), victim, starts=IN_LINE)
    assert seen == [84, 68, 52, 36, 20, 4, 0, "death"]
