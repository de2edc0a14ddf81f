"""`tankyard compare`."""

import dataclasses
import sys
from typing import Annotated, Literal

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import FormatRounds, FormatSize, LeagueGroup, MeleeSize, all_opponents, db_option
from tankyard.cli.output import say
from tankyard.cli.pairs import watch_stored_pair
from tankyard.cli.report_files import ReportGroup, ShowHistory, show_with_history


def compare(
    new: Annotated[str, Argument(metavar="NEW", help=f"The changed robot. {options.PARAMS_HELP}")],
    old: Annotated[str, Argument(metavar="OLD", help="The robot as it was.")],
    against: Annotated[list[str], Option(metavar="ROBOT...", help="The opponents. A folder means every robot in it.")],
    more_opponents: Annotated[list[str] | None, Argument(metavar="ROBOT", help="The rest of --against.")] = None,
    kind: Annotated[
        Literal["duels", "melee", "teams"] | None, Option("--format", help="[default: teams for a team, else duels]")
    ] = None,
    melee_size: MeleeSize = None,
    margin: Annotated[float, Option(help="A difference in APS that is too small to matter.")] = 1.0,
    max_battles: Annotated[int, Option(help="Give up after this many battles.")] = 100_000,
    rounds: FormatRounds = None,
    allow_errors: Annotated[bool, Option("--allow-errors", help="Go on if NEW has an error or forfeits.")] = False,
    size: FormatSize = None,
    watch: Annotated[bool, Option("--watch", help="Then show both on the seed where NEW did worst.")] = False,
    history: ShowHistory = False,
    *,
    league: LeagueGroup,
    files: ReportGroup,
    rules: options.RulesGroup,
    hosting: options.HostingGroup,
    as_json: options.Json = False,
) -> None:
    """Find out whether a new version of a robot is better."""
    from tankyard.league.formats import comparison, tournaments

    files.check(league.db)
    against = all_opponents(against, more_opponents, "tankyard compare new.py old.py --against Sniper Surfer")
    new_version, old_version, *opponents = options.entered([new, old, *against])
    kind = kind or comparison.usual_format(new_version, league.folders or ())
    with league.playing(hosting) as how:
        result = comparison.compare(
            new_version,
            old_version,
            opponents,
            format=kind,
            melee_size=melee_size,
            margin=margin,
            max_battles=max_battles,
            rounds=rounds,
            rules=dataclasses.replace(tournaments.DEFAULTS[kind][0], **options.chosen_rules(size, **rules)),
            allow_errors=allow_errors,
            **how,
        )
    with files.saving(result):
        show_with_history(result, history=history, as_json=as_json)
    sys.stdout.flush()
    if watch:
        watch_stored_pair(result.worst_pair, league.db, hosting.isolation)
    elif not as_json and len(set(result.worst_pair)) > 1:
        pair = " --beside ".join(result.worst_pair)
        say(f"See both where the new one did worst: tankyard tournament --watch {pair}{db_option(league.db)}")
