import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tankyard.engine import BEHAVIOUR_VERSION
from tankyard.league import replay_battle, tournament
from tankyard.league.errors import StoreError

DATA = Path(__file__).parent / "data"
STORED_BATTLE, STORED_APS = "85cfb5037966", 58.376493


@pytest.fixture
def version_1(tmp_path):
    return Path(shutil.copy(DATA / "version-1.db", tmp_path))


def test_a_version_1_database_opens(version_1):
    replayed = replay_battle(STORED_BATTLE.upper(), version_1)
    result = tournament([DATA / "robots"], battles=2, rounds=2, db=version_1)
    assert result.seed == 2027
    if BEHAVIOUR_VERSION == 1:
        assert replayed.mismatch is None
        assert (result.played, result.standings[0].aps) == (0, STORED_APS)
    else:
        assert result.played == 2


@pytest.mark.parametrize("battle_id", ["ffffffffffff", "", "'; --"])
def test_an_unknown_battle(version_1, battle_id):
    with pytest.raises(StoreError, match="has no battle"):
        replay_battle(battle_id, version_1)


def test_a_later_version_is_refused(version_1):
    with closing(sqlite3.connect(version_1)) as db:
        db.execute("PRAGMA user_version = 2")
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
