import json
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from league.support import gunner

from tankyard import Entrant, Rules
from tankyard.engine import BEHAVIOUR_VERSION
from tankyard.hosting import calibration, timekeeping
from tankyard.league import replay_battle, stored_results, tournament
from tankyard.league.errors import StoreError
from tankyard.league.fixtures import Terms, battle_seed, fixture
from tankyard.league.league import League
from tankyard.league.store import schema
from tankyard.league.store.replaying import StoredBattle
from tankyard.settings import Hosting

DATA = Path(__file__).parent / "data"
STORED_BATTLE, STORED_APS = "85cfb5037966", 58.376493
FIRST_TOURNAMENT = {"Spinner": 75.904389, "b": 53.46512, "c": 36.415858, "a #1": 34.214633}
"""As version 1 printed it, before a melee, a second version of a, and a team went into the same database."""
QUICK = {"rounds": 1, "battles": 1, "seed": 1, "workers": 1}


@pytest.fixture
def version_1(tmp_path):
    return Path(shutil.copy(DATA / "version-1.db", tmp_path))


@pytest.fixture
def mixed(tmp_path):
    return Path(shutil.copy(DATA / "version-1-mixed.db", tmp_path / "tankyard.db"))


def user_version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_a_version_1_database_is_read_as_it_is_and_upgraded_when_played_on(version_1):
    before = version_1.read_bytes()
    for version in 1, 2:
        [old] = [each for each in stored_results(version_1) if not each.terms.isolation]
        assert old.standings[0].aps == STORED_APS
        mismatch = replay_battle(STORED_BATTLE.upper(), version_1).mismatch
        assert mismatch is None or (BEHAVIOUR_VERSION > 1 and "by version 1 of the engine's behaviour" in mismatch)
        assert (user_version(version_1), version_1.read_bytes() == before) == (version, version == 1)
        result = tournament([DATA / "robots"], battles=3, rounds=2, db=version_1, workers=1)
        assert (result.seed, result.played) == (2027, 3 if version == 1 else 0)


def test_an_upgrade_that_is_stopped_changes_nothing(mixed, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    before = [each.to_dict() for each in stored_results(mixed)]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(schema, "insert_seed", stop)  # its last step
        League(db=mixed)
    assert (user_version(mixed), [each.to_dict() for each in stored_results(mixed)]) == (1, before)
    with League(db=mixed) as league:
        assert len(league.store.melees("7 3")) == 4
    assert (user_version(mixed), [each.to_dict() for each in stored_results(mixed)]) == (2, before)


def test_stored_results_need_no_files_and_play_nothing(mixed, command, tmp_path):
    tables = json.loads(command("tournament", "--stored", "--json").stdout)["tables"]
    assert [(each["format"], each["battles"]) for each in tables] == [("duels", 14), ("melee", 4), ("duels", 1)]
    first = stored_results(mixed, FIRST_TOURNAMENT)[0]
    assert {each.name: each.aps for each in first.standings} == FIRST_TOURNAMENT
    assert "ZeroDivisionError" in str(first)
    listed = command("tournament", "--list", "a").stdout.splitlines()
    assert (len(listed), listed[0]) == (10, "4fa42cafb2e2  b 358, a #2 180")
    for table in stored_results(mixed):
        assert replay_battle(table.battles[0][0].id, mixed).result.ticks
    assert "choose one with --table" in command("tournament", "--stored", "--csv", "out.csv").stderr
    assert command("tournament", "--stored", "--table", 3, "--csv", "out.csv", "--html", "out.html").returncode == 0
    assert "Squad" in (tmp_path / "out.csv").read_text("utf-8")
    assert "no use for --rounds" in command("tournament", "--stored", "--rounds", 2).stderr
    assert "Did you mean Spinner" in command("tournament", "--list", "Spiner").stderr


def test_keys_fingerprints_and_seeds_never_change():
    with League() as league:
        players, _ = league.gather([Entrant(path, params={"power": 1}) for path in sorted(DATA.glob("robots/*.py"))])
    terms = Terms(Rules(width=900), 2, Hosting(), behaviour_version=1)
    seed = battle_seed(2027, players, 0)
    assert (players[0].fingerprint, seed, fixture(terms, tuple(players), seed).key) == (
        "e097890b07f25edd015a3e7dfd141a38",
        219507588081999,
        "7d69419e274edc6d8564edf6e4b2ff02",
    )
    assert Terms(Rules(), 35, Hosting(memory_limit=2048.0), behaviour_version=1).unusual() == {}


def test_each_isolation_has_its_own_battles(write, tmp_path):
    peeker = write("peeker.py", gunner(first=f"open({str(write('secret', ''))!r})"))
    db = tmp_path / "t.db"
    results = {
        isolation: tournament([peeker, "Duck", "Spinner"], isolation=isolation, db=db, **QUICK)
        for isolation in ("sandbox", "process", "none")
    }
    assert [each.played for each in results.values()] == [3, 2, 2]  # it cannot matter to Duck and Spinner
    errors = [any(standing.errors for standing in each.standings) for each in results.values()]
    assert errors == [True, False, False]
    assert {each.terms.isolation: len(each.battles) for each in stored_results(db)} == dict.fromkeys(results, 3)
    battle_id = results["process"].battles_of("peeker")[0]["id"]
    assert "use --isolation process" in replay_battle(battle_id, db).mismatch  # a database cannot choose to run free
    assert replay_battle(battle_id, db, isolation="process").mismatch is None


def test_a_replay_has_the_allowance_that_its_battle_had(write, tmp_path, monkeypatch):
    result = tournament([write("a.py", gunner()), "Duck"], db=tmp_path / "t.db", **QUICK)
    allowance = calibration.default_allowance()
    monkeypatch.setattr(timekeeping, "default_allowance", lambda: 2 * allowance)  # as on a slower machine
    with ExitStack() as cleanup:
        stored = StoredBattle(result.battles[0][0].id, tmp_path / "t.db", cleanup, "sandbox")
        assert stored.battle.hosting.time_limit == allowance


@pytest.mark.parametrize("battle_id", ["ffffffffffff", "", "'; --"])
def test_an_unknown_battle(version_1, battle_id):
    with pytest.raises(StoreError, match="has no battle"):
        replay_battle(battle_id, version_1)


def test_a_later_version_is_refused(version_1):
    with closing(sqlite3.connect(version_1)) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(StoreError, match="later tankyard"):
        tournament(["Duck", "Spinner"], db=version_1)


def test_other_files_are_refused_and_left_alone(write, tmp_path):
    with closing(sqlite3.connect(tmp_path / "grades.db")) as db:
        db.execute("CREATE TABLE grades (name)")
    for path in tmp_path / "grades.db", write("robot.py", "# not a database at all"):
        before = path.read_bytes()
        with pytest.raises(StoreError, match="another file with --db"):
            tournament(["Duck", "Spinner"], db=path)
        assert path.read_bytes() == before
    with pytest.raises(StoreError, match="Check its folder"):
        tournament(["Duck", "Spinner"], db=tmp_path / "missing" / "t.db")
