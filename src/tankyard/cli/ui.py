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
    isolation: options.Isolation = "sandbox",
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = options.DEFAULT_MEMORY_LIMIT,
    data_quota: options.DataQuota = options.DEFAULT_DATA_QUOTA,
) -> None:
    """Pick robots and fight in the browser. Saving a robot restarts its battle."""
    from tankyard.lobby.lobby import Lobby
    from tankyard.settings import Hosting
    from tankyard.viewer.server import Viewer

    hosting = Hosting(isolation, options.parse_time_limit(time_limit), memory_limit, data_quota)
    with Viewer() as viewer, suppress(KeyboardInterrupt):
        lobby = Lobby(viewer, folder, hosting)
        viewer.open_page()
        lobby.run()
