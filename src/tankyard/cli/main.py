"""The entry point: it gathers the commands, and turns bad input into one message, and a signal into a quiet end."""

import errno
import gc
import sys
from collections.abc import Callable

from tankyard.cli import signals

# Each is a function in the module of its name.
COMMANDS = (
    "battle",
    "new",
    "robots",
    "view",
    "ui",
    "tournament",
    "compare",
    "challenge",
    "results",
    "mark",
    "serve",
    "world",
    "calibrate",
)
_WORDS_FOR_BATTLE = "run", "play", "fight", "start", "watch"


def main() -> None:
    gc.set_threshold(20_000)  # at Python's own, a tenth of a short command is spent searching what it has imported
    signals.run_until_stopped(_run)  # before the slow imports


def _run(was_signalled: Callable[[], bool]) -> None:
    from tankyard.cli.output import guarded_streams, say
    from tankyard.errors import TankyardError, WriteError
    from tankyard.replay.errors import UnsavedError

    try:
        with guarded_streams():
            _dispatch()
    except TankyardError as error:
        if was_signalled() and not isinstance(error, WriteError | UnsavedError):
            raise KeyboardInterrupt from None  # a library made an error of it, and a scene or robot was blamed
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            say(f"Error: {WriteError(error.filename or 'A file', error)}")
        else:
            say(f"Error: {error.filename or 'tankyard'}: {error.strerror or error}. Check the path and its rights.")
        sys.exit(1)


def _dispatch() -> None:
    import importlib

    import typer

    from tankyard.cli.groups import with_groups_spread

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(version("tankyard"))
            raise typer.Exit

    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

    @app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
    def tankyard(
        version: bool = typer.Option(False, "--version", callback=print_version, help="Show the version."),
    ) -> None:
        """The Robocode tank game, in Python. Try: tankyard battle Starter Spinner --watch"""

    _check_first_word()
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in named or COMMANDS:
        app.command(name)(with_groups_spread(getattr(importlib.import_module(f"tankyard.cli.{name}"), name)))
    app([*sys.argv[2:3], "--help"] if sys.argv[1:2] == ["help"] else None, prog_name="tankyard")


def _check_first_word() -> None:
    from tankyard.errors import SettingError
    from tankyard.system import system

    word = sys.argv[1].lower() if len(sys.argv) > 1 else ""
    if word in _WORDS_FOR_BATTLE or word.endswith(".py"):
        robot = next((each for each in sys.argv[1:] if each.lower().endswith(".py")), "my_robot.py")
        raise SettingError(
            f"There is no command {sys.argv[1]!r}. To see a robot fight: "
            f"tankyard battle {system.quote(robot)} Spinner --watch"
        )
