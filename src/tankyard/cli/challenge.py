"""`tankyard challenge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import LeagueGroup
from tankyard.cli.output import show_result


def challenge(
    file: Annotated[Path, Argument(metavar="FILE.rrc", help="A RoboRunner challenge.")],
    robot: Annotated[str, Argument(metavar="ROBOT", help=f"The challenger. {options.PARAMS_HELP}")],
    battles: Annotated[int, Option("--battles", "--seasons", help="How often to play each of its lines.")] = 10,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if ROBOT has an error or forfeits.")] = False,
    *,
    league: LeagueGroup,
    hosting: options.HostingGroup,
    as_json: options.Json = False,
) -> None:
    """Put a robot through a RoboRunner challenge."""
    from tankyard.league.formats import challenges

    with league.playing(hosting) as how:
        result = challenges.challenge(
            file, options.entered([robot])[0], battles=battles, allow_errors=allow_errors, **how
        )
    show_result(result, as_json=as_json)
