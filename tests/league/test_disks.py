"""Full and read-only disks: small ones in memory, which only the commands under test can see."""

import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from league.support import gunner, stored_battles, write_class

from tankyard.league import tournament

PLAY = "tankyard tournament class Duck --battles 1 --rounds 1 --workers 1 --seed 1"


@pytest.fixture
def on_disk(tmp_path):
    """Runs a shell script that has a `disk` of some size."""
    (tmp_path / "disk").mkdir()
    write_class(tmp_path / "class", 2)

    def on_disk(size, script):
        start = f'tankyard() {{ {shlex.quote(sys.executable)} -m tankyard "$@"; }}'
        line = ["unshare", "-rm", "sh", "-ec", f"{start}; mount -t tmpfs -o size={size} none disk; {script}"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    if not shutil.which("unshare") or on_disk("4k", "true").returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this system lets no user mount a disk")
    return on_disk


@pytest.mark.parametrize("endings", [[""], ["", "-wal"], ["", "-wal", "-shm"]])
def test_a_read_only_database_is_listed_and_replayed(endings, on_disk, tmp_path):
    settings = {"battles": 1, "rounds": 1, "seed": 1, "workers": 1, "db": tmp_path / "t.db"}
    tournament([tmp_path / "class"], **settings)
    with closing(sqlite3.connect(tmp_path / "t.db")) as reader:
        if endings != [""]:
            reader.execute("SELECT * FROM battles").fetchall()  # which keeps new battles in the log, as a kill does
        battle_id = tournament([tmp_path / "class", "Duck"], **settings).battles_of("Duck")[0]["id"]
        for ending in endings:
            shutil.copy(tmp_path / f"t.db{ending}", tmp_path / f"copy.db{ending}")
    uses = PLAY, f"tankyard tournament --replay {battle_id}", "tankyard tournament --list Duck", f"{PLAY} Spinner"
    done = on_disk(
        "1m", "cp copy.db* disk; mount -o remount,ro disk;" + ";".join(f"{u} --db disk/copy.db" for u in uses)
    )
    assert battle_id in done.stdout
    assert "Played 0 battles" in done.stderr
    assert "came out the same" in done.stderr
    assert "is read-only, and lacks some of these battles" in done.stderr


@pytest.mark.parametrize("ending", ["mount -o remount,ro disk", "cat /dev/zero > disk/rest || true"])
def test_version_1_is_read_where_nothing_can_be_written(ending, on_disk):
    sample = shlex.quote(str(Path(__file__).parent / "data" / "version-1.db"))
    done = on_disk("64k", f"cp {sample} disk; {ending}; tankyard tournament --list a --db disk/version-1.db")
    assert "85cfb5037966  a 304, b 292" in done.stdout


@pytest.mark.parametrize("size", ["8k", "80k", "200k"])
def test_a_full_disk_under_the_database(size, on_disk):
    play = f"{PLAY} --battles 5 --db disk/t.db"
    done = on_disk(size, f"{play} || echo refused; mount -o remount,size=9m disk; {play}")
    assert done.stdout.startswith("refused\nRank")
    assert done.stderr.count("Error") == done.stderr.count("Free some space") == 1


@pytest.mark.parametrize("what", ["code", "zip", "saves", "saves and tidies up"])
def test_a_full_disk_under_the_workers_is_no_result_and_no_robots_fault(what, on_disk, write, tmp_path):
    save = "(self.data_dir / 'big').write_bytes(bytes(2**21))"
    if what == "code":
        write("class/big.py", f"{gunner()}#{'x' * 2**21}")
    elif what == "zip":
        with zipfile.ZipFile(tmp_path / "class/big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("robot.py", f"{gunner()}#{'x' * 2**21}")
    else:
        ending = "except OSError: pass" if what == "saves" else "finally: (self.data_dir / 'big').unlink()"
        write("class/big.py", gunner(first=f"try: {save}\n        {ending}"))
    done = on_disk("1m", f"export TMPDIR=$PWD/disk; {PLAY.replace('class', 'class/big.*')} || ls -A disk")
    assert done.stdout == ""
    assert f"There is no room for temporary files in {tmp_path / 'disk'}" in done.stderr
    assert stored_battles(tmp_path / "tankyard.db") == 0


def test_the_standings_are_printed_though_a_report_cannot_be_saved(on_disk, tmp_path):
    done = on_disk("4k", f"{PLAY} --html disk/report.html --csv marks.csv")
    assert (done.returncode, done.stdout[:4]) == (1, "Rank")
    assert "disk/report.html cannot be written" in done.stderr
    assert (tmp_path / "marks.csv").stat().st_size
