"""`tankyard compare`."""

from typing import Annotated

from typer import Argument, Option

from tankyard.cli import league_options, options


def compare(
    new: Annotated[str, Argument(metavar="NEW", help="The changed robot.")],
    old: Annotated[str, Argument(metavar="OLD", help="The robot as it was.")],
    against: Annotated[list[str], Option(metavar="ROBOT...", help="The opponents. A folder means every robot in it.")],
    more_opponents: Annotated[list[str] | None, Argument(metavar="ROBOT", help="The rest of --against.")] = None,
    margin: Annotated[float, Option(help="A difference in APS that is too small to matter.")] = 1.0,
    max_battles: Annotated[int, Option(help="Give up after this many battles.")] = 100_000,
    rounds: Annotated[int, Option(help="How many rounds to play in a battle.")] = 35,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if NEW has an error or forfeits.")] = False,
    size: options.Size = None,
    seed: league_options.Seed = None,
    db: league_options.Db = league_options.DEFAULT_DB,
    workers: league_options.Workers = None,
    scheduler: league_options.Scheduler = None,
    gun_cooling_rate: options.GunCoolingRate = None,
    inactivity_time: options.InactivityTime = None,
    hide_names: options.HideNames = None,
    folders: options.RobotFolders = None,
    isolation: options.Isolation = "sandbox",
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = options.DEFAULT_MEMORY_LIMIT,
    data_quota: options.DataQuota = options.DEFAULT_DATA_QUOTA,
    as_json: options.Json = False,
) -> None:
    """Find out whether a new version of a robot is better."""
    from tankyard.league.formats import comparison
    from tankyard.settings import Rules

    chosen = options.chosen_rules(
        size, gun_cooling_rate=gun_cooling_rate, inactivity_time=inactivity_time, hide_names=hide_names
    )
    opponents = against + (more_opponents or [])
    with league_options.playing(
        db, seed, workers, scheduler, folders, isolation, time_limit, memory_limit, data_quota
    ) as how:
        result = comparison.compare(
            new,
            old,
            opponents,
            margin=margin,
            max_battles=max_battles,
            rounds=rounds,
            rules=Rules(**chosen),
            allow_errors=allow_errors,
            **how,
        )
    league_options.print_result(result, as_json=as_json)
