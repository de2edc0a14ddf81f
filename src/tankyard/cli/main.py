"""The entry point: it gathers the commands, and turns bad input into one message."""

import importlib
import io
import sys

import typer

from tankyard.cli.output import say
from tankyard.errors import TankyardError

# Each is a function in the module of its name.
COMMANDS = ("battle", "new", "robots", "view", "ui", "tournament", "compare", "challenge", "world", "calibrate")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("tankyard"))
        raise typer.Exit


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not cost the result
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

    @app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
    def tankyard(
        version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
    ) -> None:
        """The Robocode tank game, in Python. Try: tankyard battle Starter Spinner --watch"""

    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in named or COMMANDS:
        app.command()(getattr(importlib.import_module(f"tankyard.cli.{name}"), name))
    try:
        app(prog_name="tankyard")
    except TankyardError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename or 'tankyard'}: {error.strerror or error}. Check the path and its rights.")
        sys.exit(1)
