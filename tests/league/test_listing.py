"""Stored battles are found by any name that their robot was entered with, and listing them plays nothing."""

import pytest
from league.support import gunner

from tankyard import Entrant
from tankyard.errors import SettingError, TankyardWarning
from tankyard.league import compare, stored_battles, stored_results, stored_robots, tournament

QUICK = {"seed": 1, "workers": 1, "rounds": 1, "db": "tankyard.db"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_robot_is_found_as_it_was_entered(write):
    write("mine.py", gunner())
    write("rivals/one.py", gunner(50))
    write("data/notes.txt", "seen")
    tuned = Entrant("mine.py", params={"power": 2, "range": [1, 2]}, data_dir="data")
    with pytest.warns(TankyardWarning):
        result = compare(tuned, "mine.py", ["rivals", "Duck"], max_battles=4, **QUICK)
    assert [each.name for each in result.history()] == ["mine", "mine:power=2,range=[1, 2] with saved data"]
    assert [each.has_data for each in stored_robots("tankyard.db")] == [False, False, True, False]

    def found(name, against=()):
        return {(each.robot, *each.opponents) for each in stored_battles("tankyard.db", name, against)}

    assert found("MINE", ["rivals/"]) == found("./mine.py", "One") == {("mine #1", "one"), ("mine #2", "one")}
    assert found("mine.py:range=[1,2], power=2", "duck") == {("mine #2", "Duck")}
    with pytest.raises(SettingError, match="no robot called 'mine:power=3'"):
        found("mine:power=3")
    assert len(stored_results("tankyard.db", ["mine", "rivals"])[0].battles) == 2

    write("copy.py", gunner())
    assert found("copy.py", "Duck") == {("mine #1", "Duck")}
    with pytest.warns(TankyardWarning, match="copy and mine have the same code"):
        result = compare("copy.py", "mine.py", ["Spinner"], max_battles=2, **QUICK)
    assert [(each.name, each.role) for each in result.history()] == [("copy", "new")]


@pytest.mark.parametrize("options", [{}, {"format": "melee", "melee_size": 3}, {"format": "knockout", "top": 2}])
def test_without_play_a_tournament_has_only_its_stored_battles(options, tmp_path):
    robots = ["Starter", "Rammer", "Duck"]
    played = tournament(robots, battles=1, **options, **QUICK)
    before = (tmp_path / "tankyard.db").read_bytes()
    assert tournament(robots, battles=1, play=False, **options, **QUICK).to_dict() == played.to_dict()
    more = tournament([*robots, "Hunter"], battles=2, play=False, **options, **QUICK)
    assert (more.played, sorted(each.name for each in more.standings)) == (0, sorted(robots))
    with pytest.raises(SettingError, match="Play it first"):
        tournament(robots, play=False, **options, **QUICK | {"rounds": 2})
    assert (tmp_path / "tankyard.db").read_bytes() == before


def test_the_list_option_plays_nothing(command):
    tournament(["Starter", "Duck"], battles=1, **QUICK)
    done = command("tournament", "Starter", "Duck", "Hunter", "--rounds", 1, "--list", "Duck")
    assert (len(done.stdout.splitlines()), len(stored_battles("tankyard.db", "Duck"))) == (1, 1)


def test_opponents_that_come_first_are_not_taken_for_the_versions(command):
    assert "Name your own first" in command("compare", "--against", "Duck", "Rammer", "Hunter", "Sniper").stderr
