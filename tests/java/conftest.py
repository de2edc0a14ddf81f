import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java.installation import api_jar, find_runtime, robot_folders


@pytest.fixture(scope="session")
def java():
    try:
        find_runtime()
        problem = None if shutil.which("javac") and robot_folders() else "A JDK and Robocode's samples are needed"
    except RobotLoadError as error:
        problem = str(error)
    if problem:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)


@pytest.fixture(scope="session")
def classes(java, tmp_path_factory):
    """A folder with the robots under robots/, compiled."""
    folder = tmp_path_factory.mktemp("classes")
    sources = (Path(__file__).parent / "robots").rglob("*.java")
    subprocess.run(["javac", "-encoding", "UTF-8", "-cp", api_jar(), "-d", folder, *sources], check=True)
    return folder
