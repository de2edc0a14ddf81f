"""`tankyard challenge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli import league_options, options


def challenge(
    file: Annotated[Path, Argument(metavar="FILE.rrc", help="A RoboRunner challenge.")],
    robot: Annotated[str, Argument(metavar="ROBOT", help="The challenger.")],
    battles: Annotated[int, Option("--battles", "--seasons", help="How often to play each of its lines.")] = 10,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if ROBOT has an error or forfeits.")] = False,
    seed: league_options.Seed = None,
    db: league_options.Db = league_options.DEFAULT_DB,
    workers: league_options.Workers = None,
    scheduler: league_options.Scheduler = None,
    folders: options.RobotFolders = None,
    isolation: options.Isolation = "sandbox",
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = options.DEFAULT_MEMORY_LIMIT,
    data_quota: options.DataQuota = options.DEFAULT_DATA_QUOTA,
    as_json: options.Json = False,
) -> None:
    """Put a robot through a RoboRunner challenge."""
    from tankyard.league.formats import challenges

    with league_options.playing(
        db, seed, workers, scheduler, folders, isolation, time_limit, memory_limit, data_quota
    ) as how:
        result = challenges.challenge(file, robot, battles=battles, allow_errors=allow_errors, **how)
    league_options.print_result(result, as_json=as_json)
