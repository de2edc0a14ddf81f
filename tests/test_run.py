"""What `run` does where pip finds no wheel. The messages are pip's own, from dry runs for such systems."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a shell script stands in for Python")


@pytest.fixture
def run_without(write, tmp_path):
    def run_without(requirement, when):
        shutil.copy(Path(__file__).parents[1] / "run", tmp_path)
        write("pyproject.toml", "")
        write(".venv/bin/pip", "")
        refusal = f"echo 'ERROR: No matching distribution found for {requirement}'; exit 1"
        script = f'#!/bin/sh\ncase "$*" in *{when}*) {refusal};; *tankyard*) echo played;; esac'
        write(".venv/bin/python", script).chmod(0o755)
        return subprocess.run([sys.executable, tmp_path / "run", "robots"], capture_output=True, text=True)

    return run_without


def test_a_system_without_numba_is_told_what_to_use(run_without):
    done = run_without("numba>=0.61", when="pip")
    _, refusal = done.stderr.splitlines()
    assert done.returncode == 1 and refusal.startswith("numba has no build for") and "use 64-bit Python" in refusal


def test_a_system_without_jpype_plays_without_java(run_without):
    done = run_without('jpype1>=1.5.1; extra == "java"', when="java")
    assert (done.returncode, done.stdout) == (0, "played\n") and "Java robots will not run" in done.stderr


def test_no_network_is_not_blamed_on_the_system(run_without):
    done = run_without("hatchling>=1.27", when="pip")
    assert done.returncode == 1 and "found for hatchling" in done.stderr and "no build" not in done.stderr
