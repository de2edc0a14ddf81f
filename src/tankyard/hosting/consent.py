"""Where robots cannot be confined, asking the user whether to run them anyway, and remembering the answer."""

import json
import sys
from pathlib import Path

import platformdirs

from tankyard.errors import ConfinementError


def require_consent(robot: Path, problem: str) -> None:
    """Return only if the user has allowed this file or folder to run unconfined."""
    store = platformdirs.user_config_path("tankyard") / "unconfined.json"
    try:
        answers = dict(json.loads(store.read_bytes())["answers"]) if store.exists() else {}
    except (ValueError, KeyError, TypeError):
        raise ConfinementError(f"{store} is damaged. Delete it, and you will be asked again.") from None
    key = str(robot.resolve())
    cannot = f"This system cannot confine robots: {problem}."
    if key not in answers and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print(f"{cannot}\nUnconfined, {key!r} can read, change and send anything that you can.", file=sys.stderr)
        print("Run it anyway, now and from now on? [y/N] ", end="", file=sys.stderr, flush=True)
        answers[key] = sys.stdin.readline().strip().lower() in ("y", "yes")
        store.parent.mkdir(parents=True, exist_ok=True)
        store.write_text(json.dumps({"version": 1, "answers": answers}, indent=2))
    if answers.get(key) is not True:
        declined = f" You chose not to run it; to be asked again, remove its line from {store}." * (key in answers)
        raise ConfinementError(
            f'{cannot} If you trust {robot}, use --isolation process (in Python, isolation="process").{declined}'
        )
