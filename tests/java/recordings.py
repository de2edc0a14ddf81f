"""Plays battles recorded on Robocode with Java probes. Run it to check them all, or those named.

A quiet probe overrides only the handlers that its program reacts to, as real robots do, and so sleeps through ticks.
"""

import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

from tankyard import Battle, Entrant, Rules, Team
from tankyard.hosting.runtimes.java.installation import api_jar

TRACES = Path(__file__).parents[1] / "conformance" / "traces"
SCORE = "total survival last_survivor bullet_damage bullet_bonus ram_damage ram_bonus firsts seconds thirds"
PARENTS = {"Droid": "TeamRobot implements Droid"}
HANDLERS = {
    "status": "onStatus(StatusEvent e) { script.status(e); }",
    "scanned_robot": "onScannedRobot(ScannedRobotEvent e) { script.scanned(e); }",
    "hit_by_bullet": "onHitByBullet(HitByBulletEvent e) { script.shot(e); }",
    "bullet_hit": "onBulletHit(BulletHitEvent e) { script.hit(e); }",
    "bullet_missed": "onBulletMissed(BulletMissedEvent e) { script.missed(e); }",
    "bullet_hit_bullet": "onBulletHitBullet(BulletHitBulletEvent e) { script.parried(e); }",
    "hit_robot": "onHitRobot(HitRobotEvent e) { script.rammed(e); }",
    "hit_wall": "onHitWall(HitWallEvent e) { script.wall(e); }",
    "robot_death": "onRobotDeath(RobotDeathEvent e) { script.died(e); }",
    "win": 'onWin(WinEvent e) { script.on("win", e, e.getTime()); }',
    "custom_event": 'onCustomEvent(CustomEvent e) { script.on("custom_event", e, e.getTime()); }',
    "message_received": "onMessageReceived(MessageEvent e) {"
    ' script.on("message_received", e, e.getTime(), e.getSender(), e.getMessage()); }',
}


def read_trace(path):
    return json.loads(lzma.decompress(path.read_bytes()))


def handled(robot, quiet):
    return [event for event in HANDLERS if not quiet or event in robot["program"]]


def probe_name(robot, quiet):
    return robot["kind"] + "".join(str(int(event in handled(robot, quiet))) for event in HANDLERS)


def compile_probes(folder, traces):
    """Into `folder/probe`, for every robot of these traces, quiet and not."""
    for robot, quiet in ((robot, quiet) for trace in traces for robot in trace["robots"] for quiet in (False, True)):
        name, parent = probe_name(robot, quiet), PARENTS.get(robot["kind"], robot["kind"])
        methods = ["run() { script.run(); }", *(HANDLERS[event] for event in handled(robot, quiet))]
        (folder / f"{name}.java").write_text(
            f"package probe; import robocode.*; public class {name} extends {parent} {{"
            f"final Script script = new Script(this); {' '.join(f'public void {each}' for each in methods)} }}"
        )
    sources = [Path(__file__).parent / "probe" / "Script.java", *folder.glob("*.java")]
    subprocess.run(["javac", "-cp", api_jar(), "-d", folder, *sources], check=True)


def play(trace, quiet, probes):
    robots, sides, teams = trace["robots"], [], {}
    with tempfile.TemporaryDirectory() as folder:
        for index, robot in enumerate(robots):
            (data := Path(folder, str(index))).mkdir()
            calls = (" ".join(map(str, [block, *call])) for block, calls in robot["program"].items() for call in calls)
            (data / "program").write_text("\n".join(calls))
            sides.append(Entrant(probes / "probe" / f"{probe_name(robot, quiet)}.class", f"#{index}", data_dir=data))
            if "team" in robot:
                teams.setdefault(robot["team"], []).append(sides[-1])
        return Battle(
            [Team(name, members) for name, members in teams.items()] or sides,
            rounds=1,
            rules=Rules(**{key: trace[key] for key in ("width", "height", "gun_cooling_rate", "inactivity_time")}),
            starts=[tuple(robot["start"]) for robot in robots],
            shuffle=False,
            time_limit=None,
        ).run()


def same(got, expected):
    return got == expected if isinstance(got, str) or isinstance(expected, str) else abs(got - expected) <= 1e-6


def difference(trace, quiet, probes):
    result = play(trace, quiet, probes)
    for index, (robot, console) in enumerate(zip(trace["robots"], result.consoles.values(), strict=True)):
        if errors := result.errors[f"#{index}"]:
            return errors[0]
        rows = (json.loads(line) for line in console.splitlines() if line.startswith("["))
        seen = [row for row in rows if row[0] <= trace["last_ticks"][index]]
        log = [row for row in trace["logs"][index] if row[1] in (*handled(robot, quiet), "returned")]
        for got, expected in zip([*seen, ["end"]], [*log, ["end"]], strict=False):
            if len(got) != len(expected) or not all(map(same, got, expected)):
                return f"robot {index} saw {got}, expected {expected}"
    if result.ticks != trace["ticks"]:
        return f"decided at tick {result.ticks}, expected {trace['ticks']}"
    for score, expected in zip(result.scores, trace["scores"], strict=True):
        got = [getattr(score, name) for name in SCORE.split()]
        if any(abs(a - b) > 0.500001 for a, b in zip(got, expected, strict=True)):  # Robocode reports whole points
            return f"scores {got}, expected {expected}"
    return None


def main():
    paths = list(map(Path, sys.argv[1:])) or sorted(TRACES.glob("*.json.xz"))
    traces, matched = list(map(read_trace, paths)), 0
    with tempfile.TemporaryDirectory() as folder:
        compile_probes(Path(folder), traces)
        for path, trace in zip(paths, traces, strict=True):
            if fault := difference(trace, False, Path(folder)) or difference(trace, True, Path(folder)):
                print(f"{path.name}: {fault}", flush=True)
            matched += not fault
    print(f"{matched} of {len(paths)} battles match Robocode")
    raise SystemExit(not paths or matched < len(paths))


if __name__ == "__main__":
    main()
