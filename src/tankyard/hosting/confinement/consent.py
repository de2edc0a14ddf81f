"""Where robots cannot be confined, asking the user whether to run them anyway, and remembering the answer."""

import json
import sys
import warnings
from pathlib import Path

import platformdirs

from tankyard.errors import ConfinementError, TankyardWarning
from tankyard.files import write_whole

_NO_STORE = OSError, RuntimeError  # the latter, if there is no home folder


def _store() -> Path:
    return platformdirs.user_config_path("tankyard").expanduser() / "unconfined.json"


def require_consent(robot: Path, problem: str) -> None:
    """Return only if the user has allowed this file or folder to run unconfined."""
    try:
        answers = dict(json.loads(_store().read_bytes())["answers"])
    except _NO_STORE:
        answers = {}
    except (ValueError, KeyError, TypeError):
        raise ConfinementError(f"{_store()} is damaged. Delete it, and you will be asked again.") from None
    key = str(robot.resolve())
    is_stored = key in answers
    cannot = f"This system cannot confine robots: {problem}."
    if key not in answers and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print(f"{cannot}\nUnconfined, {key!r} can read, change and send anything that you can.", file=sys.stderr)
        print("Run it anyway, now and from now on? [y/N] ", end="", file=sys.stderr, flush=True)
        answers[key] = sys.stdin.readline().strip().lower() in ("y", "yes")
        try:
            _store().parent.mkdir(parents=True, exist_ok=True)
            write_whole(_store(), json.dumps({"version": 1, "answers": answers}, indent=2).encode())
            is_stored = True
        except _NO_STORE as error:
            warnings.warn(
                f"You will be asked again, as the answer was not saved: {error}", TankyardWarning, stacklevel=1
            )
    if answers.get(key) is not True:
        declined = f" You chose not to run it; to be asked again, remove its line from {_store()}." if is_stored else ""
        raise ConfinementError(
            f'{cannot} If you trust {robot}, use --isolation process (in Python, isolation="process").{declined}'
        )
