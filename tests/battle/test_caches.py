"""Nothing that is wrong with the cache folder gets in the way."""

import os
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by XDG_CACHE_HOME")

# Both kinds of compiled code, as object files and through Numba, and the calibration.
USES = """
import sys
from tankyard.compiling import jit, native
from tankyard.hosting.calibration import default_allowance
from small import double

print(native.bind(double, 21)(), default_allowance() > 0)
through_numba = jit.entry_point(double)
print(through_numba(22))
print("Compiling\\n" * len(through_numba.stats.cache_misses), end="", file=sys.stderr)
"""


@pytest.fixture
def compilings(tmp_path, write):
    """Uses the cache after this code, and counts the times that it had to compile."""
    write("small.py", "def double(number): return 2 * number")

    def compilings(first=""):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-c", first + USES], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.stdout == "42 True\n44\n" and done.stderr.count("Compiling") == done.stderr.count("\n"), done.stderr
        return done.stderr.count("Compiling")

    return compilings


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]],
    ids=["empty", "cut", "flipped"],
)
def test_a_damaged_file_is_made_again(compilings, tmp_path, damage):
    assert compilings() == 2
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert len(files) == 4
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert (compilings(), compilings()) == (2, 0)


@pytest.mark.parametrize(
    "trouble",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))",
        "open('cache', 'w').close()",
        "import os; del os.environ['XDG_CACHE_HOME']; os.environ['HOME'] = '/dev/null/nowhere'",
        "import os, pwd; del os.environ['XDG_CACHE_HOME']; os.environ.pop('HOME', 0); pwd.getpwuid = {}.__getitem__",
    ],
    ids=["full", "unwritable", "home is nowhere", "no home"],
)
def test_without_a_cache_it_compiles_and_leaves_nothing(compilings, tmp_path, trouble):
    assert compilings(f"import sys; sys.dont_write_bytecode = True; {trouble}") == 2
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {"small.py", "cache"}


def test_compiled_code_is_removed_after_a_month_without_use(compilings, tmp_path, write):
    def age(days, *folders):
        for folder in folders:
            os.utime(folder, (time.time() - days * 86_400,) * 2)

    compilings()
    compiled = tmp_path / "cache" / "tankyard" / "compiled"
    in_use = set(compiled.iterdir())
    for name in ("cache/tankyard/compiled/recent", "cache/tankyard/compiled/old", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "code.o").touch()
    (compiled / "link").symlink_to(tmp_path / "elsewhere")
    age(20, compiled / "recent")
    age(40, compiled / "old", tmp_path / "elsewhere", *in_use)
    assert compilings() == 0
    write("small.py", "def double(number): return number + number")
    assert compilings() == 2
    assert all(folder.exists() for folder in in_use) and not (compiled / "old").exists()
    assert (compiled / "recent" / "code.o").exists() and (tmp_path / "elsewhere" / "code.o").exists()
