import json

import pytest
from battle.slow_robot import SLOW, play

from tankyard import Battle


@pytest.mark.parametrize(("isolation", "allowance"), [("sandbox", 0.1), ("none", None)])
def test_the_mean_and_the_worst_turn_are_in_cpu_time(write, confinement, isolation, allowance):
    result = play(write("slow.py", SLOW), isolation=isolation, times=True)
    times = result.times["Slow"]
    assert (times.worst_round, times.worst_tick, times.allowance) == (2, 17, allowance)
    assert 0.02 <= times.worst < 0.035
    assert times.mean * times.turns >= 0.02 + 0.0003 * times.turns and times.turns >= result.ticks - 2
    assert "Hunter" in result.times and "times" not in result.to_dict()


def test_unasked_a_quick_robot_is_only_sampled_but_its_slow_turn_is_caught(write, confinement):
    result = play(write("slow.py", SLOW.replace("0.0003", "0")))
    [times] = result.times.values()
    assert (times.worst_round, times.worst_tick, times.is_sampled) == (2, 17, True)
    assert 0.02 <= times.worst < 0.035 and 0.02 < times.mean * times.turns < 0.02 + 0.0005 * times.turns


def test_a_turn_that_never_ends_is_the_worst(write, confinement):
    times = play(write("slow.py", SLOW.replace("0.02", "99")), time_limit=0.005).times["Slow"]
    assert (times.worst_round, times.worst_tick) == (2, 17) and times.worst >= 30 * 0.005


def test_compiled_and_java_robots_are_timed_too(command, tmp_path, confinement, java):
    command("new", "Quick", "--compiled")
    result = Battle([tmp_path / "quick.py", "sample.Walls"], rounds=1, seed=1).run()
    assert len(result.times) == 2
    assert all(0 < own.mean < own.worst < 5 and own.turns > 20 for own in result.times.values())


def test_a_profile_names_the_functions_and_changes_no_battle(write, confinement):
    robot = write("slow.py", SLOW)
    result = play(robot, profile=True)
    assert result.to_dict() == play(robot).to_dict()
    functions = {each.function: each for each in result.profiles["Slow"]}
    burn, think, run = (functions[name] for name in ("burn", "Slow.think", "Slow.run"))
    assert (burn.file, burn.line, run.calls, burn.calls) == (str(robot), 4, 2, think.calls + 3)
    assert think.own < think.total < burn.total < run.total
    assert "Hunter.on_scanned_robot" in [each.function for each in result.profiles["Hunter"]]


def test_the_command_tells_of_a_robot_near_its_allowance_and_of_others_when_asked(write, command, confinement):
    write("slow.py", SLOW)
    args = "battle", "slow.py", "Hunter", "--rounds", 2, "--time-limit"
    assert "(round 2, tick 17), of 50 ms allowed." in command(*args, "50ms").stderr
    times = json.loads(command(*args, "1", "--times", "--json").stdout)["times"]
    assert (times["Slow"]["worst_tick"], times["Hunter"]["allowance"]) == (17, None)
    assert "slow.py, line 4" in command(*args, "1", "--profile").stdout
