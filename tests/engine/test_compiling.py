import math
import os
import shutil
import subprocess
import sys

import platformdirs
import pytest
from llvmlite import binding as llvm

from tankyard import TankyardError
from tankyard.compiling import jit, native, symbols
from tankyard.compiling.sources import sources_digest

absent = jit.c_function("no_such_function")


def calls_what_is_absent(number):
    return absent(number, 0, 0)


def turns(number):
    return int(math.sin(number) * math.cos(number) + math.fmod(number, 0.7) + math.atan2(number, 2))


def python(code, **env):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True, check=True
    )


def test_importing_tankyard_loads_no_numpy_and_no_numba():
    assert python("import sys, tankyard; print({'numpy', 'numba'} & set(sys.modules))").stdout == "set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by XDG_CACHE_HOME")
def test_the_first_run_says_that_it_compiles_and_a_damaged_cache_is_rebuilt(tmp_path):
    battle = "import sys, tankyard; print(tankyard.Battle(['Spinner', 'Duck'], seed=1).run(), 'numba' in sys.modules)"
    # The large kernels were compiled in just this way for the other tests.
    compiled = platformdirs.user_cache_path("tankyard") / "compiled"
    shutil.copytree(compiled, tmp_path / "tankyard/compiled", ignore=shutil.ignore_patterns("call_roused*", ".*"))
    cold = python(battle, XDG_CACHE_HOME=str(tmp_path))
    assert "Compiling" in cold.stderr
    warm = python(battle, XDG_CACHE_HOME=str(tmp_path))
    assert (warm.stdout, warm.stderr) == (cold.stdout.replace("True", "False"), "")
    damaged = next(tmp_path.rglob("call_roused*.o"))
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert python(battle, XDG_CACHE_HOME=str(tmp_path)).stdout == cold.stdout


def test_a_function_that_the_system_lacks_is_a_message():
    with pytest.raises(TankyardError, match="needs the function no_such_function"):
        native.bind(calls_what_is_absent, 1)


@pytest.mark.parametrize(
    ("triple", "sine_and_cosine"),
    [
        ("x86_64-unknown-linux-gnu", {"sincos"}),
        ("x86_64-pc-windows-msvc-elf", {"sin", "cos"}),
        ("aarch64-pc-windows-msvc-elf", {"sin", "cos"}),
        ("x86_64-apple-darwin22", {"__sincos_stret"}),
        ("arm64-apple-darwin23", {"__sincos_stret"}),
    ],
)
def test_all_that_another_systems_code_needs_is_found_in_it(triple, sine_and_cosine):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    code = jit.compiler().object_code(turns, native.target_machine(triple))
    assert symbols.needed_by(code) == {"fmod", "atan2"} | sine_and_cosine


@pytest.mark.parametrize(
    "line",
    [
        "from tankyard.engine import state, tick",
        "from tankyard.engine import (\n    state,\n    tick,\n)",
        "import tankyard.engine.tick",
        "if False:\n    from tankyard.engine.tick import tick",
        "from .engine import tick",
        "from .engine.tick import tick",
    ],
)
def test_the_key_follows_every_form_of_import(line, tmp_path, monkeypatch):
    engine = tmp_path / "tankyard" / "engine"
    engine.mkdir(parents=True)
    monkeypatch.setattr("tankyard.compiling.sources._ROOT", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    start = engine.with_name("start.py")
    start.write_text(line)

    def key_after(name, text):
        (engine / name).write_text(text)
        return sources_digest.__wrapped__(start)

    first = key_after("tick.py", "")
    assert key_after("rng.py", "a = 1") == first
    second = key_after("tick.py", "from . import rng")
    assert len({first, second, key_after("rng.py", "a = 2")}) == 3
