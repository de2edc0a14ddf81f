from pathlib import Path

import pytest
from league.support import write_class

from tankyard.league import tournament


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """What `tournament class --battles 5 --rounds 2 --seed 5` prints with --json, for the robots of `write_class`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        return tournament([write_class(Path("class"))], battles=5, rounds=2, seed=5, workers=1).to_dict()
