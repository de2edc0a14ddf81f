import os
import subprocess
import sys

import pytest


def python(code, **env):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True, check=True
    )


def test_importing_tankyard_loads_no_numpy_and_no_numba():
    assert python("import sys, tankyard; print({'numpy', 'numba'} & set(sys.modules))").stdout == "set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the cache is Numba's own")
def test_the_first_run_says_that_it_compiles_and_a_damaged_cache_is_rebuilt(tmp_path):
    battle = "import sys, tankyard; print(tankyard.Battle(['Spinner', 'Duck'], seed=1).run(), 'numba' in sys.modules)"
    cold = python(battle, XDG_CACHE_HOME=str(tmp_path))
    assert "Compiling" in cold.stderr
    warm = python(battle, XDG_CACHE_HOME=str(tmp_path))
    assert (warm.stdout, warm.stderr) == (cold.stdout.replace("True", "False"), "")
    damaged = next(tmp_path.rglob("call_roused*.o"))
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert python(battle, XDG_CACHE_HOME=str(tmp_path)).stdout == cold.stdout
