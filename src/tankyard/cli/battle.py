"""`tankyard battle`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.output import reporting, say, show, show_json
from tankyard.cli.progress import ProgressBar
from tankyard.errors import SettingError
from tankyard.settings import Rules

if TYPE_CHECKING:
    from tankyard.battle.battle import Battle
    from tankyard.battle.battle_file import BattleFile
    from tankyard.battle.results import BattleResult

_HEAD_LINES, _TAIL_LINES, _LINE_LENGTH = 10, 10, 200
_MOST_TIMES_UNASKED = 4  # robots
_NO_PROFILE = "only a robot that finishes a round has one. See --times."


def battle(
    entrants: Annotated[
        list[str],
        Argument(
            metavar="ROBOT",
            help=f"Files, folders, zips, jars, .team files, robots' names, or a .battle file. {options.PARAMS_HELP}",
        ),
    ],
    *,
    rounds: Annotated[int | None, Option(help="How many rounds to play.  [default: 10]")] = None,
    size: options.Size = None,
    seed: options.Seed = None,
    watch: Annotated[bool, Option("--watch", help="Watch it live in the browser.")] = False,
    record: options.Record = None,
    drawings: options.Drawings = False,
    rules: options.RulesGroup,
    sentry_border: Annotated[int | None, Option(help="The width of the sentries' strip.  [default: 100]")] = None,
    folders: options.RobotFolders = None,
    hosting: options.HostingGroup,
    clean_data: options.CleanData = False,
    times: options.Times = False,
    profile: options.Profile = False,
    consoles: Annotated[bool, Option("--consoles", help="Show all that robots print, not an excerpt.")] = False,
    as_json: options.Json = False,
) -> None:
    """Play a battle and print the scores."""
    from tankyard.battle.battle import Battle

    plan = _plan(entrants, folders or [], options.chosen_rules(size, sentry_border=sentry_border, **rules))
    game = Battle.hosted(
        hosting,
        plan.entrants,
        rounds=plan.rounds if rounds is None else rounds,
        seed=seed,
        rules=plan.rules,
        starts=plan.starts,
        record=record,
        drawings=drawings,
        clean_data=clean_data,
        times=times or watch,
        profile=profile,
    )

    def print_all(result: "BattleResult") -> None:
        print_result(result, as_json=as_json, whole_consoles=consoles, times=times, profile=profile)
        if seed is not None and not clean_data:
            _say_if_data_matters(result)

    with reporting(print_all, as_json) as report:
        if watch:
            play_watched(game, on_result=report)
        else:
            with ProgressBar() as bar:
                result = game.run(on_round=lambda done: bar.show(done, game.rounds, "rounds"))
            report(result)


def _plan(entrants: list[str], folders: list[Path], rules: dict[str, Any]) -> "BattleFile":
    """What a .battle file says, if one is named, with the command line's rules and other entrants."""
    from tankyard.battle.battle_file import DEFAULT_ROUNDS, SUFFIX, BattleFile, read_battle_file
    from tankyard.entrants.finding import expand

    files = [name for name in entrants if name.lower().endswith(SUFFIX)]
    if len(files) > 1:
        raise SettingError(f"One battle is played at a time. Name only one of {', '.join(files)}.")
    plan = read_battle_file(files[0], folders, **rules) if files else BattleFile([], DEFAULT_ROUNDS, Rules(**rules))
    return plan.joined_by(expand(options.entered(name for name in entrants if name not in files), folders))


def play_watched(battle: "Battle", on_result: Callable[["BattleResult"], object]) -> None:
    """Play a battle at the pace of the page that shows it, and return once that is closed or Ctrl-C is pressed.

    `on_result` is called as soon as the battle ends. Closing the page before then finishes the battle flat out.
    """
    from tankyard.viewer.live import Broadcast
    from tankyard.viewer.server import Viewer

    with Viewer() as viewer:
        # The page opens only once the robots have loaded, so that a load error comes alone.
        broadcast = Broadcast(viewer, on_start=viewer.open_page, patient=False)
        try:
            on_result(battle.run(spectators=[broadcast]))
            viewer.wait()
        finally:
            viewer.close()
            broadcast.discard()


def print_result(
    result: "BattleResult",
    *,
    as_json: bool = False,
    whole_consoles: bool = False,
    times: bool = False,
    profile: bool = False,
) -> None:
    """Robots' prints and errors go to standard error under their names, and then the table to standard output."""
    for name, console in result.consoles.items():
        shown = console.rstrip() if whole_consoles else "" if as_json else _excerpt(console)
        lines = shown.splitlines()
        errors = [error for error in result.errors[name] if result.reasons.get(error, error) not in shown]
        lines += "\n".join(errors[:5]).splitlines()
        if missed := result.missed_ticks[name]:
            lines.append(f"tankyard: it missed {missed} ticks by taking too long (see --time-limit).")
        if lines:
            say("\n".join([f"{name}:", *(f"  {line}" for line in lines), ""]))
    if as_json:
        show_json(result.to_dict(times=times or profile))
    else:
        show(str(result))
        sys.stdout.flush()
        _print_times(result, times=times, profile=profile)


def _print_times(result: "BattleResult", *, times: bool, profile: bool) -> None:
    """Unless asked for, they go to standard error: at a terminal, or when a robot comes near its allowance."""
    from tankyard.battle.times import profile_table

    if times:
        show(
            "\n".join(
                ["", *(f"{name}: {result.times.get(name, 'it had no ordinary turn')}." for name in result.errors)]
            )
        )
    for name, own in result.times.items() if not (times or profile) else ():
        if own.is_notable or (own.allowance and sys.stderr.isatty() and len(result.times) <= _MOST_TIMES_UNASKED):
            say(f"{name}: {own}.")
    for name in result.errors if profile else ():
        functions = result.profiles.get(name)
        show(f"\n{name}:\n{profile_table(functions)}" if functions else f"\n{name} has no profile: {_NO_PROFILE}")


def _say_if_data_matters(result: "BattleResult") -> None:
    what = {"began": "began with data saved in an earlier battle", "left": "saved data for the next battle"}
    if result.saved_data:
        sys.stdout.flush()
        told = "; ".join(f"{name} {what[use]}" for name, use in result.saved_data.items())
        say(f"This seed may give another battle each time: {told}. To repeat a battle exactly, add --clean-data.")


def _excerpt(console: str) -> str:
    lines = console.splitlines()
    if (hidden := len(lines) - _HEAD_LINES - _TAIL_LINES) > 1:
        lines[_HEAD_LINES:-_TAIL_LINES] = [f"... {hidden} more lines (--consoles shows them) ..."]
    ours = 3 * _LINE_LENGTH  # our own advice is never cut
    return "\n".join(line if len(line) <= ours else f"{line[:_LINE_LENGTH]} ..." for line in lines)
