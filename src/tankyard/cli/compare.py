"""`tankyard compare`."""

from typing import Annotated

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import LeagueGroup
from tankyard.cli.output import show_result


def compare(
    new: Annotated[str, Argument(metavar="NEW", help=f"The changed robot. {options.PARAMS_HELP}")],
    old: Annotated[str, Argument(metavar="OLD", help="The robot as it was.")],
    against: Annotated[list[str], Option(metavar="ROBOT...", help="The opponents. A folder means every robot in it.")],
    more_opponents: Annotated[list[str] | None, Argument(metavar="ROBOT", help="The rest of --against.")] = None,
    margin: Annotated[float, Option(help="A difference in APS that is too small to matter.")] = 1.0,
    max_battles: Annotated[int, Option(help="Give up after this many battles.")] = 100_000,
    rounds: Annotated[int, Option(help="How many rounds to play in a battle.")] = 35,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if NEW has an error or forfeits.")] = False,
    size: options.Size = None,
    *,
    league: LeagueGroup,
    rules: options.RulesGroup,
    hosting: options.HostingGroup,
    as_json: options.Json = False,
) -> None:
    """Find out whether a new version of a robot is better."""
    from tankyard.league.formats import comparison
    from tankyard.settings import Rules

    new_version, old_version, *opponents = options.entered([new, old, *against, *(more_opponents or ())])
    with league.playing(hosting) as how:
        result = comparison.compare(
            new_version,
            old_version,
            opponents,
            margin=margin,
            max_battles=max_battles,
            rounds=rounds,
            rules=Rules(**options.chosen_rules(size, **rules)),
            allow_errors=allow_errors,
            **how,
        )
    show_result(result, as_json=as_json)
