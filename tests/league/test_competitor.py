"""What a competitor does between battles: melees, listings, logs, saved data, history and smart seasons."""

import csv
import json
import pickle
import warnings

import pytest
from league.support import gunner

from tankyard import Battle, Entrant, Rules
from tankyard.errors import SettingError, TankyardWarning
from tankyard.league import Challenge, challenge, compare, replay_battle, stored_battles, stored_robots, tournament

QUICK = {"seed": 1, "workers": 1}
RIVALS = ["Starter", "Spinner", "Rammer", "Hunter", "Perimeter"]
DIARIST = """
    from tankyard import Robot

    class Diarist(Robot):
        def run(self):
            file = self.data_dir / "logs" / "rounds.txt"
            file.parent.mkdir(exist_ok=True)
            seen = len(file.read_text()) if file.exists() else 0
            file.write_text("x" * (seen + 1))
            print("seen", seen)
            self.ahead(40 * seen)
"""


def test_a_melee_meets_every_opponent_in_each_pass_and_pairs_its_seeds(tmp_path):
    db = tmp_path / "t.db"
    result = compare("Brawler", "Duck", RIVALS, format="melee", melee_size=4, rounds=2, max_battles=12, db=db, **QUICK)
    assert (result.format, result.rules, result.battles) == ("melee", Rules(1000, 1000), 12)
    new, old = (stored_battles(db, name) for name in ("Brawler", "Duck"))
    assert {(each.seed, *each.opponents) for each in new} == {(each.seed, *each.opponents) for each in old}
    assert all(len(set(each.opponents)) == 3 for each in new)
    assert len({tuple(each.opponents) for each in new}) > 2
    assert all(len(stored_battles(db, "Brawler", against=name)) >= 3 for name in RIVALS)
    assert result.difference == pytest.approx(sum(each.difference for each in result.opponents) / 5, abs=1e-5)
    assert result.damage.old == 0 < result.damage.new
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_teams_get_a_teams_field_and_a_knockout_is_refused():
    result = compare("Squad", "Hunter", ["Duck"], max_battles=2, rounds=1, **QUICK)
    assert (result.format, result.rules) == ("teams", Rules(1200, 1200))
    with pytest.raises(SettingError, match="melee"):
        compare("Hunter", "Duck", ["Duck"], format="knockout")


def test_survival_damage_and_lost_rounds_are_those_of_the_battle(tmp_path):
    db = tmp_path / "t.db"
    result = compare("Starter", "Rammer", ["Spinner"], rounds=9, max_battles=2, db=db, **QUICK)
    [opponent] = result.opponents
    own, other = replay_battle(opponent.worst_battle, db).result.scores
    assert (opponent.damage.new, opponent.enemy_damage.new) == pytest.approx(
        (own.bullet_damage / 9, other.bullet_damage / 9)
    )
    assert opponent.survival.new == pytest.approx(100 * own.survival / (own.survival + other.survival))
    [listed] = stored_battles(db, "Rammer")
    assert listed.id == opponent.old_battle
    wins = [Battle(["Rammer", "Spinner"], rounds=n, seed=listed.seed).run().scores[0].firsts for n in range(1, 10)]
    assert listed.lost_rounds == [n for n in range(1, 10) if wins[n - 1] == [0, *wins][n - 1]]
    assert 0 < listed.rounds_lost == len(listed.lost_rounds) < 9


def test_stored_battles_are_listed_worst_first_without_the_robot(write, command, tmp_path):
    robot = write("=mine.py", gunner())
    for power in 1, 3:
        tournament(
            [Entrant(robot, params={"power": power}), "Starter", "Duck"],
            battles=2,
            rounds=2,
            db=tmp_path / "tankyard.db",
            **QUICK,
        )
    robot.unlink()
    assert [(each.name, each.params) for each in stored_robots(tmp_path / "tankyard.db")][:2] == [
        ("=mine #1", "power=1"),
        ("=mine #2", "power=3"),
    ]
    battles = json.loads(command("results", "=mine", "--json", "--csv", "out.csv").stdout)["battles"]
    assert len(battles) == 8 and battles == sorted(battles, key=lambda each: each["share"])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["robot"]) for row in rows] == [(each["id"], f"'{each['robot']}") for each in battles]
    assert len(command("results", "=mine #2", "--against", "Duck").stdout.splitlines()) == 3
    assert "Did you mean Starter" in command("results", "Startr").stderr


@pytest.mark.parametrize("battles", [1, 4])
def test_consoles_and_files_are_kept_even_of_battles_that_were_stored(write, tmp_path, battles):
    robot = Entrant(write("diarist.py", DIARIST), data_dir=write("data/old.txt", "unchanged").parent)
    course, logs = Challenge("A", {"": [["Hunter"]]}, rounds=2), tmp_path / "logs"
    settings = QUICK | {"battles": battles, "db": tmp_path / "t.db"}
    first = challenge(course, robot, **settings)
    again = challenge(course, robot, keep=logs, **settings)
    assert (again.to_dict(), again.played, len(list(logs.iterdir()))) == (first.to_dict(), battles, battles)
    folder = logs / again.groups[0].lines[0].worst_battle
    kept = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.txt")}
    assert kept == {"diarist/console.txt": "seen 0\nseen 1\n", "diarist/data/logs/rounds.txt": "xx"}
    assert json.loads((folder / "battle.json").read_text())["as_stored"]
    assert challenge(course, robot, keep=logs, **settings).played == 0


def test_logs_cannot_become_part_of_a_robot(write):
    folder = write("mine/robot.py", gunner()).parent
    with pytest.raises(SettingError, match="part of the robot"):
        compare(folder, "Duck", ["Duck"], keep=folder / "logs", **QUICK)


def test_saved_data_that_changes_a_seeds_battle_is_named_and_can_be_left_out(write, command):
    write("diarist.py", DIARIST)
    args = "battle", "diarist.py", "Duck", "--rounds", 1, "--seed", 1
    assert "Diarist saved data for the next battle" in command(*args).stderr
    clean = command(*args, "--clean-data").stderr
    assert "seen 0" in clean and "--clean-data" not in clean
    second = command(*args).stderr
    assert "seen 1" in second and "Diarist began with data" in second


def test_saved_data_that_voids_stored_battles_is_named_and_can_be_left_out(write, tmp_path):
    robot = Entrant(write("diarist.py", DIARIST), data_dir=tmp_path / "data")
    settings = QUICK | {"rounds": 1, "max_battles": 2, "db": tmp_path / "t.db"}
    compare(robot, "Duck", ["Hunter"], **settings)
    Battle([robot, "Duck"], rounds=1).run()
    with warnings.catch_warnings(action="error", category=TankyardWarning):
        assert compare(robot, "Duck", ["Hunter"], clean_data=True, **settings).played == 0
    with pytest.warns(TankyardWarning) as told:
        assert compare(robot, "Duck", ["Hunter"], **settings).played == 1
    assert "saved data of diarist has changed" in str(told[0].message)
    assert "diarist starts each battle with saved data, and Duck with none" in str(told[1].message)


def test_the_history_has_every_version_that_played_these_battles(write, tmp_path):
    settings = QUICK | {"rounds": 1, "max_battles": 8, "db": tmp_path / "t.db"}
    first = compare(write("v2.py", gunner(60)), "Starter", ["Spinner", "Rammer"], **settings)
    compare("Hunter", "Duck", ["Perimeter"], **settings)
    second = compare(write("v3.py", gunner(90)), tmp_path / "v2.py", ["Spinner", "Rammer"], **settings)
    assert [(each.name, each.role, each.score, each.battles) for each in second.history()] == [
        ("Starter", "", pytest.approx(first.old.aps), 4),
        ("v2", "old", pytest.approx(first.new.aps), 4),
        ("v3", "new", pytest.approx(second.new.aps), 4),
    ]


def test_smart_seasons_go_where_the_doubt_is_and_0_seasons_shows_them(write, command, tmp_path):
    file = write("c.rrc", "Club\nPERCENT_SCORE\n1\nEasy {\nDuck\n}\nHard {\nHunter\n}")
    result = challenge(file, "Spinner", battles=12, smart=True, db=tmp_path / "tankyard.db", **QUICK)
    easy, hard = (group.lines[0].battles for group in result.groups)
    assert (easy + hard, easy < 10) == (24, True)
    so_far = command("challenge", "c.rrc", "Spinner", "--seasons", 0, "--json", "--csv", "c.csv")
    assert (json.loads(so_far.stdout), "Played 0" in so_far.stderr) == (result.to_dict(), True)
    rows = list(csv.DictReader((tmp_path / "c.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["group"], row["opponents"], int(row["battles"])) for row in rows][2:] == [
        ("Hard", "", hard),
        ("Hard", "Hunter", hard),
        ("", "", 24),
    ]
    longer = write("c.rrc", file.read_text() + "\nRammer")
    partial = challenge(longer, "Spinner", battles=0, db=tmp_path / "tankyard.db")
    assert (partial.score, "1 unplayed line" in str(partial), partial.history()) == (result.score, True, [])
    with pytest.raises(SettingError, match="no battles of Sniper"):
        challenge(file, "Sniper", battles=0, db=tmp_path / "tankyard.db")


def test_a_robot_gains_nothing_in_strict_movement_by_running_itself_down(write):
    spendthrift = write("spend.py", gunner(first="while self.energy: self.fire(3)"))

    def score(robot, scoring):
        return challenge(Challenge("A", {"": [["Sniper"]]}, scoring, rounds=3), robot, battles=1, **QUICK).score

    with pytest.warns(TankyardWarning, match=r"spend gained \d+\.\d+ points.*gives it 0.00"):
        assert score(spendthrift, "MOVEMENT_CHALLENGE") > 10
    assert score(spendthrift, "STRICT_MOVEMENT") == pytest.approx(score("Duck", "MOVEMENT_CHALLENGE"), abs=0.01)
