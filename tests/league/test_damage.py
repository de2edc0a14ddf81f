"""Whatever is done to a database, it gives the right results or names the damage, and a repair cures it."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tankyard.league import repair, replay_battle, stored_results, tournament
from tankyard.league.errors import DamagedStoreError, StoreError
from tankyard.league.league import League

DATA = Path(__file__).parent / "data"
ROBOTS = [DATA / "robots", "Spinner", "Duck"]
MELEE = {"format": "melee", "melee_size": 3, "battles": 1, "rounds": 1, "workers": 1}
FIRST = "WHERE key = (SELECT min(key) FROM battles)"
IN_BOTH_VERSIONS = [
    *(
        f"UPDATE battles SET {change} {FIRST}"
        for change in (
            "outcome = json_set(outcome, '$[1][0][0]', 9000)",
            "outcome = json_remove(outcome, '$[1][1]')",
            "outcome = json_set(outcome, '$[1][0][12]', json('[[7, \"x\"]]'))",
            "outcome = 5",
            "outcome = CAST(x'ff00' AS TEXT)",
            "seed = seed + 1",
            "seed = 'x'",
            "seating = '[]'",
            "terms = 'x'",
        )
    ),
    "UPDATE settings SET value = 'x'",
    "DELETE FROM settings",
    "UPDATE terms SET terms = json_set(terms, '$.rounds', 9)",
    "UPDATE terms SET key = NULL",
    "DELETE FROM terms",
    "UPDATE robots SET package = CAST(replace(package, 'ahead(90)', 'ahead(91)') AS BLOB) WHERE length(package) > 200",
    "UPDATE robots SET package = 7",
    'UPDATE melees SET names = \'["a", "a", "b"]\' WHERE rowid = 2',
    "DROP TABLE melees",
    "ALTER TABLE battles DROP COLUMN seating",
    "ALTER TABLE robots ADD COLUMN more",
    "CREATE TRIGGER lose BEFORE INSERT ON battles BEGIN SELECT RAISE(IGNORE); END",
    "PRAGMA user_version = 0",
]
IN_VERSION_2 = [
    "UPDATE battles SET outcome = (SELECT max(outcome) FROM battles)",
    f"UPDATE battles SET seating = replace(seating, '[[\"', '[[\"x') {FIRST}",
    f"UPDATE battles SET checksum = NULL {FIRST}",
    f"DELETE FROM battles {FIRST}",
    "DELETE FROM robots WHERE rowid = 1",
    "DELETE FROM melees WHERE rowid = 2",
    "UPDATE melees SET draw = 'x' WHERE rowid = 1",
    "UPDATE settings SET value = '4'",
    "DELETE FROM counts",
    "PRAGMA user_version = 1",
]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    db = tmp_path_factory.mktemp("whole") / "t.db"
    return db, tournament(ROBOTS, db=db, seed=3, **MELEE).to_dict()


def damaged(original, statement, folder):
    path = Path(shutil.copy(original, folder / "tankyard.db"))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(statement)
    return path


def battles_in(db):
    return {each.key: (each.seed, outcome) for table in stored_results(db) for each, outcome in table.battles}


@pytest.mark.parametrize("statement", IN_BOTH_VERSIONS + IN_VERSION_2)
def test_a_change_is_named_and_a_repair_brings_the_same_standings(statement, whole, tmp_path):
    db = damaged(whole[0], statement, tmp_path)
    with pytest.raises(DamagedStoreError, match=r"is damaged: .*--repair"):
        tournament(ROBOTS, db=db, **MELEE)
    assert repair(db).original.is_file()
    assert tournament(ROBOTS, db=db, **MELEE).to_dict() == whole[1]
    assert repair(db).original is None


@pytest.mark.parametrize("statement", IN_BOTH_VERSIONS)
def test_a_change_to_version_1_is_named_and_never_upgraded(statement, tmp_path):
    right = battles_in(shutil.copy(DATA / "version-1-mixed.db", tmp_path))
    db = damaged(DATA / "version-1-mixed.db", statement, tmp_path)
    with pytest.raises(DamagedStoreError), League(db=db):
        stored_results(db)
    assert repair(db).original
    kept = battles_in(db)
    assert kept.items() <= right.items()
    assert len(kept) >= len(right) - 1 or "terms" in statement or "seating" in statement


def test_cut_and_garbled_files(whole, tmp_path):
    content, right, chance = whole[0].read_bytes(), battles_in(whole[0]), random.Random(1)
    cuts = [content[:end] for end in (100, 3000, *range(4096, len(content), 6000), len(content) - 1)]
    used = [at for at in range(100, len(content)) if content[at]]
    flips = [content[:at] + bytes([chance.randrange(256)]) + content[at + 1 :] for at in chance.sample(used, 60)]
    for number, changed in enumerate(cuts + flips):
        (db := tmp_path / f"{number}.db").write_bytes(changed)
        with suppress(DamagedStoreError):
            assert battles_in(db) == right
        repair(db)
        assert battles_in(db).items() <= right.items()


def test_damaged_code_is_never_played(whole, tmp_path):
    db = damaged(whole[0], "UPDATE robots SET package = package || x'00'", tmp_path)
    with pytest.raises(DamagedStoreError, match="a robot's code"):
        replay_battle(min(battles_in(whole[0])), db)


def test_the_command_names_the_battle_and_its_cure_works(whole, command, tmp_path):
    damaged(whole[0], IN_BOTH_VERSIONS[0], tmp_path)
    line = "tournament", *ROBOTS, "--format", "melee", "--melee-size", 3, "--battles", 1, "--rounds", 1, "--json"
    refused = command(*line)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"the battle {min(battles_in(whole[0]))[:12]} is not as it was stored" in refused.stderr
    assert "is repaired" in command(*refused.stderr.partition("run: tankyard ")[2].splitlines()[0].split()).stderr
    again = command(*line)
    assert "Played 1 battle," in again.stderr
    assert json.loads(again.stdout) == whole[1]


def test_a_database_in_use_is_not_repaired(whole, tmp_path):
    db = damaged(whole[0], IN_BOTH_VERSIONS[0], tmp_path)
    with League(db=db), pytest.raises(StoreError, match="is in use"):
        repair(db)
