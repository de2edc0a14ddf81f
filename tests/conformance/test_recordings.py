"""Battles recorded on Robocode 1.11 play the same here: every number to 1e-6, and scores to the point."""

import json
import lzma
import tempfile
from pathlib import Path

import pytest

from tankyard import Battle, Rules, Team

HERE = Path(__file__).resolve().parent
PROBE = (HERE / "probe.py").read_text()
SCORE = "total survival last_survivor bullet_damage bullet_bonus ram_damage ram_bonus firsts seconds thirds".split()
ALL_EVENTS = (
    "status scanned_robot hit_by_bullet bullet_hit bullet_missed bullet_hit_bullet hit_robot hit_wall "
    "robot_death win custom_event message_received"
).split()
WAYS = [(False, "none"), (True, "none"), (True, "process"), (False, "sandbox"), (True, "sandbox")]


def write_probe(folder: Path, index: int, trace: dict, quiet: bool) -> Path:
    """A quiet probe handles only the events that its program reacts to, as real robots do."""
    robot = trace["robots"][index]
    events = [event for event in ALL_EVENTS if not quiet or event in robot["program"]]
    log = [row for row in trace["logs"][index] if row[1] in (*events, "returned")]
    spec = {"program": robot["program"], "events": events, "log": log, "last_tick": trace["last_ticks"][index]}
    path = folder / f"p{index}.py"
    path.write_text(
        f"{PROBE}\n\n@probe({json.dumps(spec)!r})\nclass P{index}(tankyard.{robot['kind']}):\n    run = run\n"
    )
    return path


def difference(trace: dict, quiet: bool, isolation: str) -> str | None:
    robots = trace["robots"]
    with tempfile.TemporaryDirectory() as folder:
        files = [write_probe(Path(folder), index, trace, quiet) for index in range(len(robots))]
        teams: dict[str, list[Path]] = {}
        for robot, file in zip(robots, files, strict=True):
            if "team" in robot:
                teams.setdefault(robot["team"], []).append(file)
        result = Battle(
            [Team(name, members) for name, members in teams.items()] or files,
            rounds=1,
            rules=Rules(**{key: trace[key] for key in ("width", "height", "gun_cooling_rate", "inactivity_time")}),
            starts=[tuple(robot["start"]) for robot in robots],
            shuffle=False,
            time_limit=None,
            isolation=isolation,
        ).run()
    consoles = list(result.consoles.values())
    faults = [line for console in consoles for line in console.splitlines() if line.startswith("DIFFERS")]
    if faults:
        return min(faults, key=lambda line: int(line.split()[2]))
    for index, console in enumerate(consoles):
        if "MATCHED" not in console:
            return f"robot {index} stopped short of its log: {console[-300:]!r}"
    if len(consoles) != len(robots) or result.ticks != trace["ticks"]:
        return f"{len(consoles)} consoles, decided at tick {result.ticks}; expected {len(robots)} and {trace['ticks']}"
    for score, expected in zip(result.scores, trace["scores"], strict=True):
        got = [getattr(score, name) for name in SCORE]
        if any(abs(a - b) > 0.500001 for a, b in zip(got, expected, strict=True)):  # Robocode reports whole points
            return f"scores {got}, expected {expected}"
    return None


@pytest.mark.parametrize("path", sorted((HERE / "traces").glob("*.json.xz")), ids=lambda path: path.name[:-8])
@pytest.mark.parametrize(("quiet", "isolation"), WAYS)
def test_a_recorded_battle_matches(path, quiet, isolation, request):
    if isolation == "sandbox":
        request.getfixturevalue("confinement")
    assert difference(json.loads(lzma.decompress(path.read_bytes())), quiet, isolation) is None
