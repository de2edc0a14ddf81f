"""`tankyard mark`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import LeagueOptions, Roster, Scheduler, Seed, Starters, Workers
from tankyard.cli.output import say, show_result
from tankyard.errors import SettingError
from tankyard.settings import Rules


def mark(
    submissions: Annotated[
        Path, Argument(metavar="SUBMISSIONS", help="The class's download, zipped or not, or a folder of their work.")
    ],
    against: Annotated[
        list[str] | None, Option(metavar="ROBOT...", help="The opponents: robots' names, files or a folder.")
    ] = None,
    more_opponents: Annotated[list[str] | None, Argument(metavar="--against ROBOT... --out DIR", hidden=True)] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where marks.csv and the students' pages go.")] = None,
    preview: Annotated[
        bool, Option("--preview", help="List each student's robot and other files; play nothing.")
    ] = False,
    roster: Roster = None,
    starters: Starters = None,
    battles: Annotated[int, Option(help="How many battles each student plays with each opponent.")] = 2,
    rounds: Annotated[int, Option(help="How many rounds to play in a battle.")] = 10,
    size: options.Size = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    folders: options.RobotFolders = None,
    clean_data: options.CleanData = False,
    *,
    rules: options.RulesGroup,
    hosting: options.HostingGroup,
    as_json: options.Json = False,
) -> None:
    """Mark a class: a score or a reason, and a page, for each student."""
    from tankyard.entrants.downloads.submissions import MARKS_DB
    from tankyard.league.marking import previewing

    example = "as in: tankyard mark class.zip --against Spinner Rammer Sniper --out marks"
    is_named_last = more_opponents and not submissions.exists() and Path(more_opponents[-1]).exists()
    if is_named_last or (more_opponents and not against):
        raise SettingError(f"Name the download first, and then the opponents after --against, {example}")
    opponents = [*(against or ()), *(more_opponents or ())]  # an option takes one value, so the rest come as arguments
    if preview:
        own = [*opponents, *filter(None, [out])]
        show_result(
            previewing.preview(submissions, roster=roster, starters=starters or (), leave_out=own), as_json=as_json
        )
        return
    if not (opponents and out):
        raise SettingError(f"Name the opponents and a folder for the marks, {example}\nTo look first, add --preview.")
    from tankyard.league.marking import marking

    chosen = Rules(**options.chosen_rules(size, **rules))
    with LeagueOptions(seed, out / MARKS_DB, workers, scheduler, folders, clean_data).playing(hosting) as how:
        result = marking.mark(
            submissions,
            against=options.entered(opponents),
            out=out,
            roster=roster,
            starters=starters or (),
            battles=battles,
            rounds=rounds,
            rules=chosen,
            **how,
        )
    show_result(result, as_json=as_json)
    sys.stdout.flush()
    say(f"The marks are in {out / marking.MARKS_CSV}, and each student's page is in {out / 'students'}.")
