"""`tankyard challenge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import LeagueGroup
from tankyard.cli.report_files import ReportGroup, ShowHistory, show_with_history
from tankyard.errors import SettingError


def challenge(
    file: Annotated[Path, Argument(metavar="FILE.rrc", help="A RoboRunner challenge.")],
    robot: Annotated[str, Argument(metavar="ROBOT", help=f"The challenger. {options.PARAMS_HELP}")],
    battles: Annotated[
        int, Option("--battles", "--seasons", help="How often to play each of its lines. 0 shows the scores so far.")
    ] = 10,
    smart: Annotated[bool, Option("--smart", help="Spend those battles where the score is least sure.")] = False,
    history: ShowHistory = False,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if ROBOT has an error or forfeits.")] = False,
    *,
    league: LeagueGroup,
    files: ReportGroup,
    hosting: options.HostingGroup,
    as_json: options.Json = False,
) -> None:
    """Put a robot through a RoboRunner challenge."""
    from tankyard.league.formats import challenges

    if robot.lower().endswith(".rrc"):
        raise SettingError(f"Name the challenge first, and then the robot: tankyard challenge {robot} {file}")
    files.check(league.db)
    with league.playing(hosting, only_reads=not battles) as how:
        result = challenges.challenge(
            file, options.entered([robot])[0], battles=battles, smart=smart, allow_errors=allow_errors, **how
        )
    with files.saving(result):
        show_with_history(result, history=history, as_json=as_json)
