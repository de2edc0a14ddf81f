"""`tankyard results`."""

import itertools
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.league_options import DEFAULT_DB, all_opponents, db_option
from tankyard.cli.output import say, show, show_json
from tankyard.cli.report_files import Csv, ReportFiles
from tankyard.errors import SettingError
from tankyard.settings import check_range
from tankyard.tables import table
from tankyard.text import counted

if TYPE_CHECKING:
    from tankyard.league.store.listing import ListedBattle, ListedRobot

_MOST_NAMES, _MOST_RUNS = 3, 12


def results(
    robot: Annotated[
        str | None,
        Argument(
            metavar="ROBOT", help="A robot as it is listed, or as it was entered. Without one, robots are listed."
        ),
    ] = None,
    against: Annotated[
        list[str] | None, Option(metavar="ROBOT...", help="Only the battles that one of these was in.")
    ] = None,
    more_opponents: Annotated[list[str] | None, Argument(metavar="--against ROBOT...", hidden=True)] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first so many.")] = None,
    db: Annotated[Path, Option(metavar="FILE", help="Where the battles are kept.")] = DEFAULT_DB,
    csv: Csv = None,
    as_json: options.Json = False,
) -> None:
    """List a robot's stored battles, worst first. It plays nothing."""
    from tankyard.league.report.spreadsheet import write_rows
    from tankyard.league.store.listing import stored_battles, stored_robots

    example = "tankyard results my_robot --against Sniper Surfer"
    against = all_opponents(against, more_opponents, example)
    if against and robot is None:
        raise SettingError(f"Name one robot first, as in: {example}")
    if limit is not None:
        check_range("--limit", limit, 1, 10**9, whole=True)
    ReportFiles(csv=csv).check(db)
    if robot is None:
        robots = stored_robots(db)[:limit]
        kind, rows, make_table = "robots", list(map(vars, robots)), partial(_robots_table, robots)
        hint = "For a robot's battles: tankyard results NAME"
    else:
        every = stored_battles(db, robot, against)
        battles = every[:limit]
        kind, rows, make_table = "battles", list(map(vars, battles)), partial(_battles_table, battles)
        count = f"{len(battles):,} of " * (len(battles) < len(every)) + counted(len(every), "battle")
        hint = f"{count}. To see one: tankyard tournament --watch {rows and rows[0]['id']}"
    if not rows:
        raise SettingError(f"{db} has no battles{' between those robots' * bool(against)}.")
    if csv:
        write_rows(csv, [{name: _cell(value) for name, value in row.items()} for row in rows])
    if as_json:
        show_json({kind: rows})
    else:
        show(make_table())
        sys.stdout.flush()
        say(hint + db_option(db))


def _cell(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _robots_table(robots: Sequence["ListedRobot"]) -> str:
    rows = [["Robot", "Battles", "Mean share", "First seen (UTC)", "Version"]]
    rows += [
        [
            each.name,
            f"{each.battles:,}",
            f"{each.share:.2f}",
            (each.first_seen or "-")[:16].replace("T", " "),
            "; ".join(
                filter(
                    None, [each.params, "with saved data" * each.has_data, each.same_as and f"same as {each.same_as}"]
                )
            ),
        ]
        for each in robots
    ]
    return table(rows, [0, 3, 4])


def _battles_table(battles: Sequence["ListedBattle"]) -> str:
    rows = [["Battle", "Robot", "Against", "Field", "Share", "Lost", "Lost rounds"]]
    for each in battles:
        hidden = len(each.opponents) - _MOST_NAMES
        against = ", ".join(each.opponents[:_MOST_NAMES]) + f" and {hidden} more" * (hidden > 0)
        lost = f"{each.rounds_lost}/{each.rounds}", "?" if each.lost_rounds is None else _runs(each.lost_rounds)
        rows.append([each.id, each.robot, against, f"{each.width}x{each.height}", f"{each.share:.2f}", *lost])
    return table(rows, [0, 1, 2, 6])


def _runs(numbers: Sequence[int]) -> str:
    """As in `1-3 7`."""
    runs = [list(run) for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0][1]}" + f"-{run[-1][1]}" * (len(run) > 1) for run in runs]
    return " ".join(texts[:_MOST_RUNS] + ["..."] * (len(texts) > _MOST_RUNS))
