import subprocess
from pathlib import Path

import pytest

from tankyard.hosting.runtimes.java.installation import api_jar


@pytest.fixture(scope="session")
def classes(java, tmp_path_factory):
    """A folder with the robots under robots/, compiled."""
    folder = tmp_path_factory.mktemp("classes")
    sources = (Path(__file__).parent / "robots").rglob("*.java")
    subprocess.run(["javac", "-encoding", "UTF-8", "-cp", api_jar(), "-d", folder, *sources], check=True)
    return folder
