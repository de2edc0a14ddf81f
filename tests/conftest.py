import compileall
import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap

import pytest
from hypothesis import settings

import tankyard
from tankyard import Battle, RobotLoadError
from tankyard.hosting.confinement.isolations import confinement_problem
from tankyard.hosting.runtimes.java.installation import find_runtime, robot_folders
from tankyard.system import system

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These cannot even be imported on Windows.
NEED_POSIX = ["isolation/test_*.py", "league/test_interruptions.py", "league/test_progress.py"]
# Off Linux, a test that plays a file under the default isolation is refused; on Windows, so are these calls.
LACKING = ["This system cannot confine robots", "preexec_fn is not supported", "[WinError 1314]"]  # 1314: symlinks


class PosixModule(pytest.Module):
    def collect(self):
        pytest.skip("it needs Unix's signals or terminals")


def pytest_pycollect_makemodule(module_path, parent):
    if os.name != "posix" and any(map(module_path.match, NEED_POSIX)):
        return PosixModule.from_parent(parent, path=module_path)
    return None


def skip_if_lacking(said):
    for words in LACKING:
        if sys.platform != "linux" and words in said:
            pytest.skip(words)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        skip_if_lacking(str(error))
        raise


pytest_runtest_setup = pytest_runtest_call


def pytest_configure(config):
    """Keep robots' data and remembered answers out of the user's own folders. The compiled engine is shared."""
    home = tempfile.mkdtemp(prefix="tankyard-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ["XDG_DATA_HOME"] = os.path.join(home, "data")  # noqa: PTH118
    os.environ["XDG_CONFIG_HOME"] = os.path.join(home, "config")  # noqa: PTH118
    os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = home  # on Windows the compiled engine goes there too
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # spare threads spin, and no core is spare
    if not hasattr(config, "workerinput"):
        # As pip does. Where PYTHONDONTWRITEBYTECODE is set, each of a thousand processes would compile the package.
        compileall.compile_dir(tankyard.__path__[0], quiet=2)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, as many tests wait for a time limit or a page."""
    return len(system.usable_cores()) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Compile the engine while the workers collect, so that no test depends on being the first."""
    if not hasattr(session.config, "workerinput"):
        Battle(["Duck", "Duck"], rounds=1).run()


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through PyTorch and all the tests


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    """Robots' processes are forked from one that has the same environment, which this would change for every test."""
    del os.environ["PYTEST_CURRENT_TEST"]


@pytest.fixture
def write(tmp_path):
    """Writes a file under the test's folder, and returns its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def command(tmp_path):
    """Runs `tankyard` in the test's folder."""

    def command(*args, **options):
        line = [sys.executable, "-m", "tankyard", *map(str, args)]
        options = {"stdin": subprocess.DEVNULL, "cwd": tmp_path} | options
        done = subprocess.run(line, capture_output=True, text=True, **options)
        skip_if_lacking(done.stderr)
        return done

    return command


@pytest.fixture(scope="session")
def confinement():
    """For tests that need the sandbox. A user's system may lack it; CI's may not."""
    if problem := confinement_problem():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this system cannot confine robots: {problem}")


@pytest.fixture(scope="session")
def java():
    try:
        find_runtime()
        problem = None if shutil.which("javac") and robot_folders() else "A JDK and Robocode's samples are needed"
    except RobotLoadError as error:
        problem = str(error)
    if problem:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)
