"""Do Robocode's own robots score here as they do there? Each battle is played for 1,000 rounds on both.

It takes many minutes, and prints the table of docs/java.md. Name a folder to keep Robocode's results in, and a later
run plays only our side. Needs a JDK and Debian's `robocode` package.
"""

import argparse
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

from tankyard import Rules
from tankyard.battle.arena import Arena
from tankyard.battle.entrants import expand
from tankyard.hosting.java.installation import api_jar, robot_folders
from tankyard.hosting.launching import Hosting

BATTLES, ROUNDS = 20, 50
SIGNIFICANT = 3  # standard errors: of some thirty shares, one or two pass 2 by chance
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


def on_robocode(robots, kept):
    """Robocode times robots by the wall. On one core, a busy machine cannot run its clock and starve their threads.

    As a batch job, it seldom loses the race that stalls the start of a round.
    """
    file = kept / f"{'+'.join(robots)}.json"
    if not file.exists():
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        battles = robocode_peer.play(robots, rounds=ROUNDS, battles=BATTLES, cpu=max(os.sched_getaffinity(0)))
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        file.write_text(json.dumps(battles))
    return [battle["scores"] for battle in json.loads(file.read_text())]


def on_tankyard(robots):
    """One long battle, whose scores are taken as often as Robocode's."""
    totals = [[0.0] * len(robots)]
    with Arena(expand(robots), rules=Rules(), seed=1, rounds=BATTLES * ROUNDS, hosting=Hosting()) as arena:
        for _ in range(BATTLES):
            for _ in range(ROUNDS):
                arena.start_round()
                arena.play()
                arena.end_round()
            totals.append([score.total for score in arena.scores()])
        for robot in arena.contestants.values():
            assert not robot.errors and not robot.missed_ticks, (robot.name, robot.errors, robot.missed_ticks)
    return [list(map(operator.sub, after, before)) for before, after in itertools.pairwise(totals)]


def misled_team(folder):
    """The sample team's file, but with that leader."""
    package = shutil.copytree(robot_folders()[-1] / "sampleteam", folder / "sampleteam")
    (package / "MisledLeader.java").write_text(MISLED_LEADER)
    subprocess.run(["javac", "-cp", f"{api_jar()}:{folder}", package / "MisledLeader.java"], check=True)
    team = package / "MyFirstTeam.team"
    team.write_text(team.read_text().replace("sampleteam.MyFirstLeader", "sampleteam.MisledLeader"))
    return team


def share(battles, place):
    """The mean share of the score in percent, and its standard error."""
    shares = [100 * scores[place] / sum(scores) for scores in battles]
    return statistics.mean(shares), statistics.stdev(shares) / math.sqrt(len(shares))


def rows(robots, theirs, ours):
    """In a duel the second share is the rest of the first."""
    names = [robot.rpartition(".")[2] for robot in robots]
    for place, name in enumerate(names[:1] if len(names) == 2 else names):
        (there, their_error), (here, our_error) = share(theirs, place), share(ours, place)
        gap = (here - there) / math.hypot(their_error, our_error)
        battle = ", ".join(names) if place == 0 else ""
        verdict = "" if abs(gap) < SIGNIFICANT else " (differs)"
        shares = f"{there:.1f} ± {their_error:.1f} | {here:.1f} ± {our_error:.1f}"
        yield f"| {battle} | {name} | {shares} | {gap:+.1f}{verdict} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kept", nargs="?", type=Path, help="a folder for Robocode's results")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        kept = parser.parse_args().kept or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        print(f"Target: every gap within {SIGNIFICANT} standard errors, the team's once it is misled.\n")
        print("| battle | share of | Robocode, % | tankyard, % | gap, in standard errors |\n" + "| --- " * 5 + "|")
        for robots in map(str.split, LINE_UPS):
            print(*rows(robots, on_robocode(robots, kept), on_tankyard(robots)), sep="\n", flush=True)
        misled = on_tankyard([misled_team(Path(scratch)), *robots[1:]])
        print(*rows(["MyFirstTeam (misled)", *robots[1:]], on_robocode(robots, kept), misled), sep="\n")


if __name__ == "__main__":
    main()
