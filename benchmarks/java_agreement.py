"""Do Java robots score here as they do on Robocode? Needs a JDK and Debian's `robocode` package.

It plays Robocode's samples for 1,000 rounds on both engines, and prints the table of docs/java.md. With --jars it plays
each robot of that folder against two samples instead, and checks that one seed gives one result. The jars run confined
here, and under Robocode's security manager there. Either takes many minutes.
"""

import argparse
import hashlib
import itertools
import json
import math
import operator
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import robocode_peer

from tankyard import Entrant, Rules
from tankyard.battle.arena import Arena
from tankyard.entrants.finding import expand
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java.installation import api_jar, robot_folders
from tankyard.settings import Hosting

BATTLES, ROUNDS = 20, 50
SIGNIFICANT = 3  # standard errors: of some thirty shares, one or two pass 2 by chance
OPPONENTS = "sample.Walls", "sample.SpinBot"
JAR_ROUNDS, REPEATED_ROUNDS = 30, 5
SUSPECT, SUSPECT_BATTLES = 2, 8  # a jar whose first gap is that many standard errors gets these battles afresh
LINE_UPS = [
    "sample.Walls sample.Crazy",
    "sample.MyFirstJuniorRobot sample.MyFirstRobot",
    "sample.SpinBot sample.TrackFire",
    "sample.RamFire sample.SpinBot",
    "sample.Corners sample.Fire",
    "sample.VelociRobot sample.Crazy",
    "sample.Tracker sample.Walls",
    "sampleex.Alien sample.MyFirstRobot",
    "sample.Target sample.Fire",
    "sample.MyFirstJuniorRobot sample.Walls",
    "sample.Walls sample.Crazy sample.SpinBot sample.Fire sample.TrackFire",
    "sampleteam.MyFirstTeam sample.Walls sample.SpinBot",
]
# On Robocode 1.9.3.9 isTeammate is false for the last droid, so the leader has it shot. This leader does so here too.
MISLED_LEADER = """
package sampleteam;
public class MisledLeader extends MyFirstLeader {
    public boolean isTeammate(String name) { return super.isTeammate(name) && !name.endsWith("(4)"); }
}
"""


def on_robocode(robots, kept, **options):
    """Robocode times robots by the wall. On one core, a busy machine cannot run its clock and starve their threads."""
    file = kept / f"{hashlib.sha256(repr([robots, options['rounds'], options['battles']]).encode()).hexdigest()}.json"
    if not file.exists():
        battles = robocode_peer.play(robots, cpu=max(os.sched_getaffinity(0)), **options)
        file.write_text(json.dumps(battles))
    return json.loads(file.read_text())


def totals_here(robots, rounds, seed=1, stop_after=None):
    """The scores at the start and after each round, and what went wrong for the robots."""
    totals = [[0.0] * len(robots)]
    with Arena(expand(robots), rules=Rules(), seed=seed, rounds=rounds, hosting=Hosting()) as arena:
        for _ in range(stop_after or rounds):
            arena.start_round()
            arena.play()
            arena.end_round()
            totals.append([score.total for score in arena.scores()])
        faults = [error.partition("\n")[0] for robot in arena.contestants.values() for error in robot.errors]
        missed = sum(robot.missed_ticks for robot in arena.contestants.values())
    return totals, faults + [f"{missed} ticks missed"] * bool(missed)


def gains(totals):
    return [list(map(operator.sub, after, before)) for before, after in itertools.pairwise(totals)]


def samples_here(robots):
    """One long battle, whose scores are taken as often as Robocode's."""
    totals, faults = totals_here(robots, BATTLES * ROUNDS)
    assert not faults, (robots, faults)
    return gains(totals[::ROUNDS])


def misled_team(folder):
    """The sample team's file, but with that leader."""
    package = shutil.copytree(robot_folders()[-1] / "sampleteam", folder / "sampleteam")
    (package / "MisledLeader.java").write_text(MISLED_LEADER)
    subprocess.run(["javac", "-cp", f"{api_jar()}:{folder}", package / "MisledLeader.java"], check=True)
    team = package / "MyFirstTeam.team"
    team.write_text(team.read_text().replace("sampleteam.MyFirstLeader", "sampleteam.MisledLeader"))
    return team


def share(samples, place):
    """The share of all the score in percent, and its standard error."""
    mean = sum(scores[place] for scores in samples) / sum(map(sum, samples))
    spread = statistics.stdev(scores[place] - mean * sum(scores) for scores in samples)
    return 100 * mean, 100 * spread * math.sqrt(len(samples)) / sum(map(sum, samples))


def compare(theirs, ours, place=0):
    """The gap in standard errors, and the cells that show it. Robocode's whole points blur a share by a hundredth."""
    (there, their_error), (here, our_error) = share(theirs, place), share(ours, place)
    gap = (here - there) / math.hypot(their_error, our_error, 0.01)
    verdict = "" if abs(gap) < SIGNIFICANT else " (differs)"
    return gap, f"{there:.1f} ± {their_error:.1f} | {here:.1f} ± {our_error:.1f} | {gap:+.1f}{verdict}"


def rows(robots, theirs, ours):
    """In a duel the second share is the rest of the first."""
    names = [robot.rpartition(".")[2] for robot in robots]
    for place, name in enumerate(names[:1] if len(names) == 2 else names):
        yield f"| {', '.join(names) if place == 0 else ''} | {name} | {compare(theirs, ours, place)[1]} |"


def compare_samples(kept, scratch):
    print(f"Target: every gap within {SIGNIFICANT} standard errors, the team's once it is misled.\n")
    print("| battle | share of | Robocode, % | tankyard, % | gap, in standard errors |\n" + "| --- " * 5 + "|")
    for robots in map(str.split, LINE_UPS):
        theirs = [battle["scores"] for battle in on_robocode(robots, kept, rounds=ROUNDS, battles=BATTLES)]
        print(*rows(robots, theirs, samples_here(robots)), sep="\n", flush=True)
    misled = samples_here([misled_team(scratch), *robots[1:]])
    print(*rows(["MyFirstTeam (misled)", *robots[1:]], theirs, misled), sep="\n")


def robot_jars(folder):
    """Each jar that is entered as one robot, by that robot's name. Libraries and teams are left out."""
    jars = {}
    for jar in sorted(folder.glob("*.jar")):
        try:
            match expand([jar]):
                case [Side([Member(source)], None)] if "version" in source.options:
                    jars["{class_name} {version}".format(**source.options)] = jar
                case _:
                    print(f"Left out: {jar} is not one robot, packaged by Robocode.")
        except RobotLoadError as error:
            print(f"Left out: {error}")
    return jars


def jar_rows(name, jar, first_battles, kept, scratch):
    """A first battle's samples are its rounds. Those hang together, so a suspect is judged by whole new battles."""
    alone = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copy(jar, alone)

    def duel(opponent):
        return [Entrant(jar, data_dir=tempfile.mkdtemp(dir=scratch)), opponent]

    for opponent, theirs in zip(OPPONENTS, first_battles, strict=True):
        totals, notes = totals_here(duel(opponent), JAR_ROUNDS)
        if opponent == OPPONENTS[0]:
            again, _ = totals_here(duel(opponent), JAR_ROUNDS, stop_after=REPEATED_ROUNDS)
            notes += ["one seed gave two results"] * (again != totals[: len(again)])
        battles = 1
        if len(theirs["scores"]) < 2:
            gap, cells = 0, "cannot load it | {:.1f} ± {:.1f} | ".format(*share(gains(totals), 0))
        else:
            gap, cells = compare(gains([*theirs["before_rounds"], theirs["scores"]]), gains(totals))
        if abs(gap) >= SUSPECT:
            battles, robots = SUSPECT_BATTLES, duel(opponent)  # on both engines, it keeps its data through these
            there = on_robocode([name, opponent], kept, rounds=JAR_ROUNDS, battles=battles, add=alone)
            here = [totals_here(robots, JAR_ROUNDS, seed=2 + number)[0][-1] for number in range(battles)]
            _, cells = compare([battle["scores"] for battle in there], here)
        yield f"| {name} | {opponent} | {battles} | {cells} | {'; '.join(notes)} |"


def compare_jars(folder, kept, scratch):
    jars = robot_jars(folder)
    if not jars:
        raise SystemExit(f"{folder} has no robot's jar.")
    (scratch / "jars").mkdir()
    for jar in jars.values():
        shutil.copy(jar, scratch / "jars")
    first = iter(on_robocode(list(jars), kept, rounds=JAR_ROUNDS, battles=1, add=scratch / "jars", against=OPPONENTS))
    print("\n| robot | against | battles | Robocode, % | tankyard, % | gap, in standard errors | notes |")
    print("| --- " * 7 + "|")
    for name, jar in jars.items():
        theirs = [next(first) for _ in OPPONENTS]
        try:
            print(*jar_rows(name, jar, theirs, kept, scratch), sep="\n", flush=True)
        except RobotLoadError as error:
            there = "loads it" if len(theirs[0]["scores"]) == 2 else "cannot load it"
            print(f"| {name} | | 0 | {there} | cannot load it | | {str(error).splitlines()[0]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kept", nargs="?", type=Path, help="a folder for Robocode's results, which a later run reuses")
    parser.add_argument("--jars", type=Path, help="a folder of robots' jars")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        kept = args.kept or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        if args.jars:
            compare_jars(args.jars, kept, Path(scratch))
        else:
            compare_samples(kept, Path(scratch))


if __name__ == "__main__":
    main()
