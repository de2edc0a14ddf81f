"""The entry point: it gathers the commands, and turns bad input into one message, and a signal into a quiet end."""

import errno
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


def main() -> None:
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

    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in named or COMMANDS:
        app.command(name)(with_groups_spread(getattr(importlib.import_module(f"tankyard.cli.{name}"), name)))
    app(prog_name="tankyard")
