"""`tankyard ui`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from tankyard.cli import options


def ui(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="Where your robots are.  [default: the working folder]")
    ] = None,
    *,
    hosting: options.HostingGroup,
) -> None:
    """Pick robots and fight in the browser. Saving a robot restarts its battle."""
    from tankyard.lobby.lobby import Lobby
    from tankyard.viewer.server import Viewer

    with Viewer() as viewer, suppress(KeyboardInterrupt):
        lobby = Lobby(viewer, folder, hosting)
        viewer.open_page()
        lobby.run()
