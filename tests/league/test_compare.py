import json
import runpy
from pathlib import Path

import pytest
from league.support import gunner

from tankyard import Entrant, RobotLoadError
from tankyard.errors import RobotError, TankyardWarning
from tankyard.league import compare, replay_battle

QUICK = {"rounds": 2, "seed": 1, "workers": 1}


def test_the_command_finds_the_better_version_and_where_it_gained(write, command, tmp_path):
    write("new/mine.py", gunner())
    write("old/mine.py", gunner().replace("self.fire", "abs"))
    write("typo.py", "(")
    args = "--against", "Starter", "Spinner", "typo.py", "--rounds", 2, "--seed", 1, "--workers", 1
    result = json.loads(command("compare", "new/mine.py", "old/mine.py", *args, "--json").stdout)
    assert result["verdict"] == "better"
    assert 0 < result["low"] < result["difference"] < result["high"]
    assert result["difference"] == pytest.approx(result["new"]["aps"] - result["old"]["aps"], abs=1e-5)
    assert [each["name"] for each in result["opponents"]] == ["Starter", "Spinner"]
    assert [each["name"] for each in result["broken"]] == ["typo"]
    assert replay_battle(result["opponents"][0]["worst_battle"], tmp_path / "tankyard.db").mismatch is None

    turned = command("compare", "old/mine.py", "new/mine.py", *args)
    assert "old/mine.py is worse than new/mine.py" in turned.stdout
    assert f"{-result['difference']:+.2f}" in turned.stdout
    assert f"{result['battles']} battles" in turned.stdout
    assert "Played 0 battles" in turned.stderr


def test_both_get_the_same_seeds_so_a_change_without_effect_shows_as_none(write):
    result = compare(write("new.py", gunner() + "# tidied"), write("old.py", gunner()), ["Spinner"], margin=3, **QUICK)
    assert (result.verdict, result.difference) == ("same", 0)
    assert -3 < result.low < 0 < result.high < 3


def test_it_gives_up_at_the_most_battles(write):
    mine = write("mine.py", gunner())
    result = compare(Entrant(mine, params={"power": 2.1}), mine, ["Spinner"], max_battles=5, **QUICK)
    assert (result.verdict, result.battles, result.low) == ("undecided", 4, None)
    assert "Undecided between mine:power=2.1 and mine." in str(result)


def test_a_broken_version_is_an_error(write):
    with pytest.raises(RobotLoadError, match=r"new\.py, line 1"):
        compare(write("new.py", "("), "Hunter", ["Spinner"], **QUICK)


def test_a_mistyped_parameter_is_never_just_a_worse_robot(write):
    mine = write("mine.py", gunner(first='self.params["power"]'))
    right, wrong = Entrant(mine, params={"power": 2}), Entrant(mine, params={"powr": 2})
    with pytest.raises(RobotError, match=r"(?s)mine\.py.*line 5.*KeyError: 'power'"):
        compare(wrong, right, ["Starter"], **QUICK)
    assert compare(wrong, right, ["Starter"], allow_errors=True, **QUICK).verdict == "worse"
    with pytest.warns(TankyardWarning, match=r"(?s)mine:powr=2 had 1 error.*KeyError"):
        assert compare(right, wrong, ["Starter"], **QUICK).verdict == "better"


def test_a_crashing_opponent_is_pointed_out(write):
    with pytest.warns(TankyardWarning, match="rival had 1 error"):
        compare("Hunter", "Spinner", [write("rival.py", gunner(first="1 / 0"))], max_battles=2, **QUICK)


def test_the_optuna_example():
    pytest.importorskip("optuna")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tune_with_optuna.py"))
    best = example["tune"](trials=2, battles=1, rounds=1, workers=1)
    assert set(best) == {"distance", "power", "aim_decay"}
