"""Saved data stays whole when two robots write one file, when a thread saves, and when a library reaches the quota."""

import bz2
import gzip
import lzma
import shelve
import sys
import textwrap
import time
import zipfile

import psutil
import pytest

from tankyard import Battle, Entrant, Rules


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "table").write_text("the first version")
    return tmp_path / "data"


@pytest.fixture
def play(subject, data):
    def play(*codes, **options):
        """A robot for each piece of code, all with one data folder."""
        start = "os.chdir(self.data_dir)\ndef wait(ticks): [self.execute() for _ in range(ticks)]\n"
        files = [subject(start + textwrap.dedent(code), f"robot{n}.py") for n, code in enumerate(codes)]
        options = {"rounds": 1, "rules": Rules(inactivity_time=0), "time_limit": 0.03, "data_quota": 1} | options
        return Battle([*(Entrant(file, data_dir=data) for file in files), "Duck"], **options).run()

    return play


HALF = "f = open('table', 'wb', buffering=0); f.write(b'half')"
TOO_MUCH = "\nwith f: f.write(bytes(2**21))"
TWO_WRITERS = {
    "both reach the quota": (f"{HALF}; wait(4){TOO_MUCH}", f"wait(2); {HALF}; wait(4){TOO_MUCH}"),
    "the second reaches it first": (f"{HALF}; wait(6){TOO_MUCH}", f"wait(2); {HALF}; wait(2){TOO_MUCH}"),
    "both end abruptly": (f"{HALF}; wait(4); os._exit(1)", f"wait(2); {HALF}; wait(4); os._exit(1)"),
    "the first writes on": (
        f"{HALF}; wait(4); f.seek(0); f.write(b'more'); wait(4); os._exit(1)",
        f"wait(2); {HALF}; wait(4); os._exit(1)",
    ),
    "the first finishes under the second": (f"{HALF}; wait(4); f.close()", f"wait(2); {HALF}; wait(4); os._exit(1)"),
}


@pytest.mark.parametrize("case", TWO_WRITERS)
def test_half_of_one_robots_file_is_not_the_last_whole_version_for_another(play, data, case):
    play(*TWO_WRITERS[case])
    assert (data / "table").read_text() == "the first version"


def test_what_another_robot_has_saved_since_is_not_undone(play, data):
    play(f"{HALF}; wait(4); os._exit(1)", "wait(2)\nwith open('table', 'w') as f: f.write('newer')")
    assert (data / "table").read_text() == "newer"


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_a_thread_that_is_saving_as_the_round_ends_has_not_finished(play, data, isolation):
    code = """
        import threading
        def save():
            with open("table", "w") as file:
                file.write("half"); file.flush(); begun.set(); time.sleep(99)
        begun = threading.Event(); threading.Thread(target=save, daemon=True).start(); begun.wait()
    """
    play(code, isolation=isolation)
    assert (data / "table").read_text() == "the first version"


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
@pytest.mark.parametrize("holder", ["self.memory", "globals()"])
def test_an_idle_thread_does_not_keep_a_zip_or_a_shelf_from_being_finished(play, data, isolation, holder):
    code = f"""
        import shelve, threading, zipfile
        threading.Thread(target=time.sleep, args=[99], daemon=True).start()
        kept = {holder}
        kept["zip"] = zipfile.ZipFile(self.data_dir / "zip", "w")
        kept["shelf"] = shelve.open(str(self.data_dir / "shelf"), writeback=True)
        kept["zip"].writestr("a", "zipped")
        kept["shelf"]["a"] = []; kept["shelf"]["a"].append(1)
    """
    play(code, isolation=isolation)
    with zipfile.ZipFile(data / "zip") as zipped, shelve.open(str(data / "shelf")) as shelf:
        assert (zipped.read("a"), shelf["a"]) == (b"zipped", [1])


def test_nor_is_it_by_a_robot_of_another_command(subject, play, data, tmp_path):
    code = f"os.chdir(self.data_dir); {HALF}; open('halfway', 'w').close(); time.sleep(99)"
    entrant = f"Entrant({str(subject(code))!r}, data_dir={str(data)!r})"
    program = f"from tankyard import *; Battle([{entrant}, 'Duck'], time_limit=99).run()"
    other = psutil.Popen([sys.executable, "-c", program])
    while not (data / "halfway").exists():
        assert other.poll() is None
        time.sleep(0.02)
    children = other.children(recursive=True)
    try:
        play("with open('table', 'w') as f: f.write('newer')")
    finally:
        other.kill()
        other.wait()
    psutil.wait_procs(children, timeout=10)
    assert (data / "table").read_text() == "newer"


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
@pytest.mark.parametrize("stop", ["f.write(os.urandom(2**21))", "f.write(os.urandom(2**19)); f.flush(); os._exit(1)"])
def test_half_an_addition_does_not_spoil_a_compressed_log(play, data, library, stop):
    (data / "log").write_bytes(library.compress(b"first"))
    opening = f"with __import__('{library.__name__}').open('log', 'ab') as f:"
    play(f"{opening} f.write(b' second')\n{opening} {stop}")
    assert library.decompress((data / "log").read_bytes()) == b"first second"


def test_nor_a_zip(play, data):
    with zipfile.ZipFile(data / "zip", "w") as zipped:
        zipped.writestr("first", "kept")
    play("import zipfile\nwith zipfile.ZipFile('zip', 'a') as z: z.writestr('second', bytes(2**21))")
    with zipfile.ZipFile(data / "zip") as zipped:
        assert (zipped.namelist(), zipped.testzip()) == (["first"], None)


def test_a_robot_that_starts_again_with_less_keeps_that(play, data):
    play(f"{HALF}\ntry: f.write(bytes(2**21))\nexcept OSError: f.seek(0); f.truncate(); f.write(b'less')\nf.close()")
    assert (data / "table").read_text() == "less"


def test_a_file_can_be_cut_by_its_name_but_not_grown_past_the_quota(play, data):
    assert "quota" in play("os.truncate('table', 9); os.truncate('table', 2**21)").consoles["Subject"]
    assert (data / "table").read_text() == "the first"
