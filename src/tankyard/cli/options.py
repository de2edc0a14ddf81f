"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tankyard import settings
from tankyard.cli.groups import Group
from tankyard.errors import SettingError
from tankyard.settings import Hosting

if TYPE_CHECKING:
    from tankyard.entrants.entrants import Enterable

PARAMS_HELP = "Parameters follow a colon: Surfer:distance=300,power=3 or Surfer:@best.json."
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
Seed = Annotated[int | None, Option(help="Repeat the same play exactly.  [default: drawn and shown]")]
Record = Annotated[Path | None, Option(metavar="FILE", help="Save a replay, for `tankyard view`.")]
Drawings = Annotated[bool, Option("--drawings", help="With --record, keep what robots draw too.")]
CleanData = Annotated[
    bool, Option("--clean-data", help="Start robots with no saved data. What they have saved is left as it is.")
]
Times = Annotated[bool, Option("--times", help="Show each robot's mean and worst time for a turn.")]
Profile = Annotated[bool, Option("--profile", help="Show where each robot's time goes, by function.")]
Size = Annotated[str | None, Option(metavar="WxH", help="The field, 400 to 5000 a side.  [default: 800x600]")]
RobotFolders = Annotated[
    list[Path] | None, Option("--robots", metavar="DIR", help="A folder in which to look up robots' names.")
]
Isolation = Annotated[
    settings.Isolation,
    Option(help="How robots from files run: confined, in a process of their own, or in this one (for breakpoint())."),
]


def _hosting(
    isolation: Isolation = Hosting.isolation,
    time_limit: Annotated[
        str | None,
        Option(metavar="SECONDS", help="CPU time for a tick, such as 0.05 or 50ms, or off.  [default: calibrated]"),
    ] = None,
    memory_limit: Annotated[
        float, Option(metavar="MB", help="The memory that a confined robot may use.")
    ] = Hosting.memory_limit,
    data_quota: Annotated[
        float, Option(metavar="MB", help="What a confined robot may keep in its data folder.")
    ] = Hosting.data_quota,
) -> Hosting:
    return Hosting(isolation, _parse_time_limit(time_limit), memory_limit, data_quota)


def _rules(
    gun_cooling_rate: Annotated[
        float | None, Option(help="The heat that a gun loses in a tick.  [default: 0.1]")
    ] = None,
    inactivity_time: Annotated[int | None, Option(help="Quiet ticks before all lose energy.  [default: 450]")] = None,
    hide_names: Annotated[
        bool | None, Option("--hide-names/--show-names", help="Enemies appear to robots as #1, #2...")
    ] = None,
) -> dict[str, Any]:
    return {"gun_cooling_rate": gun_cooling_rate, "inactivity_time": inactivity_time, "hide_names": hide_names}


HostingGroup = Annotated[Hosting, Group(_hosting)]
RulesGroup = Annotated[dict[str, Any], Group(_rules)]


def _parse_time_limit(text: str | None) -> settings.TimeLimit:
    if text is None:
        return "calibrated"
    text = text.strip().lower()
    if text in ("off", "none", "0"):
        return None
    try:
        return float(text[:-2]) / 1000 if text.endswith("ms") else float(text.removesuffix("s"))
    except ValueError:
        raise SettingError(f"--time-limit takes seconds (0.05), milliseconds (50ms) or off, not {text!r}.") from None


def entered(arguments: Iterable[str]) -> list["Enterable"]:
    """Robots as they were typed, each with any parameters after its colon."""
    from tankyard.entrants.written_params import with_params

    return list(map(with_params, arguments))


def chosen_rules(size: str | None, **others: Any) -> dict[str, Any]:
    """The fields of `Rules` that the command line sets."""
    chosen = {name: value for name, value in others.items() if value is not None}
    if size is not None:
        try:
            chosen["width"], chosen["height"] = map(int, size.lower().replace("×", "x").split("x"))
        except ValueError:
            raise SettingError(f"--size takes a width and a height, as in 800x600, not {size!r}.") from None
    return chosen
