"""`tankyard tournament`."""

import dataclasses
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Context, Option

from tankyard.cli import options
from tankyard.cli.battle import play_watched, print_result
from tankyard.cli.league_options import FormatRounds, FormatSize, LeagueGroup, MeleeSize, Roster, Starters, db_option
from tankyard.cli.output import reporting, say, show, show_json, show_result
from tankyard.cli.pairs import watch_stored_pair
from tankyard.cli.report_files import ReportFiles, ReportGroup
from tankyard.errors import SettingError
from tankyard.settings import check_range

if TYPE_CHECKING:
    from tankyard.battle.results import BattleResult
    from tankyard.entrants.downloads.students import Student
    from tankyard.entrants.entrants import Enterable
    from tankyard.league.store.replaying import StoredBattle


def tournament(
    context: Context,
    entrants: Annotated[
        list[str] | None,
        Argument(
            metavar="ROBOT",
            help=f"Files, zips, jars, .team files, robots' names, or folders of them. {options.PARAMS_HELP}",
        ),
    ] = None,
    kind: Annotated[
        Literal["duels", "melee", "teams", "knockout"], Option("--format", help="Duels and teams play round robin.")
    ] = "duels",
    battles: Annotated[int, Option(help="How many battles each pairing plays.")] = 3,
    rounds: FormatRounds = None,
    size: FormatSize = None,
    melee_size: MeleeSize = None,
    top: Annotated[int | None, Option(help="Seed the knockout with this many of a round robin's best.")] = None,
    roster: Roster = None,
    starters: Starters = None,
    *,
    league: LeagueGroup,
    files: ReportGroup,
    listed: Annotated[
        str | None, Option("--list", metavar="NAME", help="Play nothing, and print this robot's stored battles.")
    ] = None,
    stored: Annotated[
        bool, Option("--stored", help="Play nothing, and show the database's results, or those among the named robots.")
    ] = False,
    table: Annotated[int | None, Option(metavar="N", help="With --stored, show only this table.")] = None,
    repair: Annotated[bool, Option("--repair", help="Check the database, and keep only what is whole.")] = False,
    watch: Annotated[str | None, Option(metavar="ID", help="Watch a stored battle in the browser.")] = None,
    beside: Annotated[
        str | None,
        Option(
            metavar="ID|ROBOT", help="With --watch, show side by side this battle, or this robot's on the same seed."
        ),
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="ID", help="Play a stored battle again, and print its scores.")
    ] = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="With --watch or --replay, save the replay.")] = None,
    drawings: options.Drawings = False,
    rules: options.RulesGroup,
    hosting: options.HostingGroup,
    times: options.Times = False,
    profile: options.Profile = False,
    consoles: Annotated[
        bool, Option("--consoles", help="With --watch or --replay, show all that robots print.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Rank robots by round robin, melee or knockout."""
    db, stored = league.db, stored or (listed is not None and not entrants)
    only_repair = repair and not (entrants or stored or watch or replay)
    if only_repair:
        _refuse_all_but(context, "--repair without robots", "repair", "db")
    if table is not None and not stored:
        raise SettingError("--table chooses among the tables of --stored. Add that, or leave it out.")
    if beside is not None and not watch:
        raise SettingError("--beside names a second battle for --watch ID. Add that, or leave it out.")
    if repair:
        from tankyard.league.store.repairing import repair as repair_database

        say(str(repair_database(db)))
        if only_repair:
            return
    if battle_id := watch or replay:
        if entrants or files.paths or listed or stored or (watch and replay):
            raise SettingError(
                "--watch and --replay play one stored battle, and need only its id, as in: tankyard tournament --watch "
                "d678fe46ace7. The report and tankyard results give the ids."
            )
        if not (_is_given(context, "db") or repair):
            from tankyard.league.store.locating import database_with

            db = database_with([battle_id, *filter(None, [beside])], db)
        if beside is not None:
            from tankyard.league.store.listing import counterpart

            _refuse_all_but(
                context, "Watching side by side", "watch", "beside", "drawings", "db", "isolation", "repair"
            )
            watch_stored_pair([battle_id, counterpart(db, battle_id, beside)], db, hosting.isolation, drawings=drawings)
            return
        shown = "watch", "replay", "record", "drawings", "consoles", "times", "profile", "as_json"
        _refuse_all_but(context, "A stored battle", *shown, "db", "isolation", "repair")
        from tankyard.league.store.replaying import StoredBattle

        with ExitStack() as cleanup:
            battle = StoredBattle(
                battle_id,
                db,
                cleanup,
                hosting.isolation,
                record=record,
                drawings=drawings,
                times=times or bool(watch),
                profile=profile,
            )
            _play_again(battle, watch=bool(watch), consoles=consoles, as_json=as_json, times=times, profile=profile)
        return
    if record or consoles or times or profile:
        raise SettingError(
            "--record, --consoles, --times and --profile are for one stored battle. Choose it with --replay ID "
            "or --watch ID."
        )
    if not (entrants or stored):
        raise SettingError("Name the robots or their folder, as in: tankyard tournament class/ Spinner")
    files.check(db)
    if stored:
        shown_stored = "entrants", "stored", "table", "listed", "html", "title", "csv", "as_json"
        _refuse_all_but(context, "Showing stored results", *shown_stored, "db", "repair")
        _show_stored(db, entrants or [], table, listed, files, as_json=as_json)
        return

    assert entrants
    from tankyard.league.formats import tournaments

    chosen = dataclasses.replace(tournaments.DEFAULTS[kind][0], **options.chosen_rules(size, **rules))
    with league.playing(hosting, only_reads=listed is not None) as how:
        result = tournaments.tournament(
            _entered(entrants, roster, starters or []),
            format=kind,
            battles=battles,
            rounds=rounds,
            rules=chosen,
            melee_size=melee_size,
            top=top,
            play=listed is None,
            **how,
        )
    with files.saving(result):
        if listed is not None:
            _print_battles(result.battles_of(listed), as_json=as_json)
            return
        show_result(result, as_json=as_json)
        if result.bracket and not as_json:
            sys.stdout.flush()
            say(f"See the final: tankyard tournament --watch {result.bracket[-1][0].battles[0]}{db_option(db)}")


def _entered(entrants: list[str], roster: Path | None, starters: list[Path]) -> "list[Enterable | Student]":
    if not (roster or starters):
        return [*options.entered(entrants)]
    from tankyard.league.marking.previewing import students_of

    if not Path(entrants[0]).exists():
        raise SettingError(f"There is no {entrants[0]}. With --roster or --starter, name the class's download first.")
    return [*students_of(entrants[0], roster=roster, starters=starters), *options.entered(entrants[1:])]


def _is_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _refuse_all_but(context: Context, what: str, *used: str) -> None:
    for option in context.command.params:
        if option.name not in used and _is_given(context, option.name or ""):
            raise SettingError(f"{what} has no use for {option.opts[0]}. Leave it out.")


def _show_stored(
    db: Path, names: list[str], table: int | None, listed: str | None, files: ReportFiles, *, as_json: bool
) -> None:
    from tankyard.league.store.results import stored_results

    results = dict(enumerate(stored_results(db, names), 1))
    if not results:
        raise SettingError(f"{db} has no battles{' among those robots. Name more' * bool(names)}.")
    if table is not None:
        check_range("The table", table, 1, len(results), whole=True)
        results = {table: results[table]}
    if files.paths and len(results) > 1:
        raise SettingError(f"{db} has {len(results)} tables. See them with --stored, and choose one with --table N.")
    with files.saving(next(iter(results.values()))):
        if listed is not None:
            from tankyard.league.store.listing import stored_battles

            own = {each.robot for each in stored_battles(db, listed)}
            battles = {
                battle["id"]: battle
                for result in results.values()
                for line in result.standings
                if line.name in own
                for battle in result.battles_of(line.name)
            }
            if not battles:
                raise SettingError(
                    f"{listed} has no battles among those. For all of its own: tankyard results {listed}"
                )
            _print_battles(list(battles.values()), as_json=as_json)
        elif as_json:
            show_json({"tables": [result.to_dict() for result in results.values()]})
        else:
            show("\n\n".join(f"Table {number}\n{result}" for number, result in results.items()))


def _print_battles(battles: list[dict[str, Any]], *, as_json: bool) -> None:
    if as_json:
        show_json({"battles": battles})
        return
    for battle in battles:
        ranking = sorted(battle["scores"].items(), key=lambda side: -side[1])
        show(f"{battle['id']}  {', '.join(f'{name} {total:.0f}' for name, total in ranking)}")
    sys.stdout.flush()
    say("tankyard results lists them by share, with their lost rounds.")


def _play_again(
    stored: "StoredBattle", *, watch: bool, consoles: bool, as_json: bool, times: bool, profile: bool
) -> None:
    def print_and_check(result: "BattleResult") -> None:
        replayed = stored.checked(result)
        if as_json:
            show_json(replayed.result.to_dict(times=times or profile) | {"mismatch": replayed.mismatch})
        else:
            print_result(replayed.result, whole_consoles=consoles, times=times, profile=profile)
        say(replayed.mismatch or "It came out the same as when it was played.")

    with reporting(print_and_check, as_json) as report:
        if watch:
            play_watched(stored.battle, on_result=report)
        else:
            report(stored.battle.run())
