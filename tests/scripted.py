"""Small battles whose robots are plain functions."""

from tankyard import AdvancedRobot, Battle, Robot

APART = [(400, 300, 0), (100, 100, 0)]


def robot(kind=AdvancedRobot, name="Subject", **methods):
    return type(name, (kind,), methods)


def fight(*entrants, **options):
    """One round, by default against a robot that sits far away."""
    if len(entrants) == 1:
        entrants = (*entrants, robot(Robot, "Target"))
        options.setdefault("starts", APART)
    return Battle(entrants, **{"rounds": 1, "seed": 1} | options).run()


def play(run, kind=AdvancedRobot, *, starts=APART, **handlers):
    """Run a function as a robot. A failed assertion in it fails the test, and so does not reaching its end."""
    finished = []

    def checked(self):
        run(self)
        finished.append(True)

    result = fight(robot(kind, run=checked, **handlers), starts=starts)
    assert result.errors["Subject"] == []
    assert finished
    return result
