"""`tankyard serve`."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli.output import say
from tankyard.errors import TankyardError

_NEEDED = "argon2", "django_ace", "itsdangerous", "limits", "markdown_it", "starlette", "uvicorn"


def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the classes are kept. It is made if need be.")],
    host: Annotated[str, Option(metavar="H", help="The address to listen on; 0.0.0.0 for a network.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port to listen on; 0 for any free one.")] = 8000,
    url: Annotated[str, Option(metavar="ADDRESS", help="The address that browsers use, behind a proxy.")] = "",
    reset_teacher: Annotated[
        bool, Option("--reset-teacher", help="Print a link with which the teacher chooses a new password.")
    ] = False,
) -> None:
    """Serve a class: students write, run and enter robots in a browser."""
    if not all(map(find_spec, _NEEDED)):
        raise TankyardError(
            'The class server needs more packages. Install them with: pip install "tankyard[classroom]"'
        )
    from tankyard.classroom import server

    with suppress(KeyboardInterrupt):
        server.serve(folder, host=host, port=port, url=url, reset_teacher=reset_teacher, say=say)
