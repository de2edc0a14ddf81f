"""Play scenarios.py on Robocode itself, and write ../traces: python record.py [NAME...]

Needs a JDK and Debian's `robocode` package, or ROBOCODE_CLASSPATH naming another installation's jars.
Each scenario is played twice, and both plays must agree.
"""

import json
import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scenarios import SCENARIOS

HERE = Path(__file__).resolve().parent
CLASSPATH = os.environ.get("ROBOCODE_CLASSPATH", "/usr/share/java/robocode.jar")
INTERFACES = {"AdvancedRobot": "", "Sentry": "implements robocode.BorderSentry"}
MAX_ROBOTS = 8
JVM = [
    "-DNOSECURITY=true",
    "-Djava.awt.headless=true",
    "-Djava.security.manager=allow",
    "--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED",
    "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
    "--add-opens=java.desktop/sun.awt=ALL-UNNAMED",
]


def install_probes(home):
    """Each place in a battle gets a class of its own, so that every robot's name is known beforehand."""
    package = home / "robots" / "probe"
    package.mkdir(parents=True)
    for kind, interfaces in INTERFACES.items():
        for name in (f"{kind}{index}" for index in range(MAX_ROBOTS)):
            (package / f"{name}.java").write_text(
                f"package probe; public class {name} extends Advanced {interfaces} {{}}"
            )
            (package / f"{name}.properties").write_text(f"robot.classname=probe.{name}\nrobocode.version=1.9\n")
    sources = [*HERE.glob("probe/*.java"), *package.glob("*.java")]
    subprocess.run(["javac", "-cp", CLASSPATH, "-d", package.parent, *sources], check=True)
    subprocess.run(["javac", "-cp", CLASSPATH, "-d", home / "bin", HERE / "Recorder.java"], check=True)
    (home / "config").mkdir()
    (home / "config" / "robocode.properties").write_text("robocode.cpu.constant=50000000\n")


def job_text(scenario):
    robots = scenario["robots"]
    classes = [f"probe.{robot['kind']}{index}*" for index, robot in enumerate(robots)]
    rules = "{width} {height} {gun_cooling_rate} {inactivity_time} {sentry_border}".format(**scenario["rules"])
    lines = [rules, ",".join(classes)]
    for robot, name in zip(robots, classes, strict=True):
        lines.append("robot {} {} {} ".format(*robot["start"]) + name)
        lines += [" ".join(map(str, [block, *call])) for block, calls in robot["program"].items() for call in calls]
    return "\n".join(lines) + "\n"


def outcome(scenario, text):
    """Cut each log at its robot's death or at the tick that decides the round; what follows is racy in Robocode."""
    rows = [json.loads(line, parse_float=lambda word: round(float(word), 8)) for line in text.splitlines()]
    deaths = {row[1]: row[2] for row in rows if row[0] == "death"}
    robots = scenario["robots"]
    players = [index for index, robot in enumerate(robots) if robot["kind"] != "Sentry"]
    end = sorted(deaths[index] for index in players if index in deaths)[len(players) - 2]
    last = [min(end, deaths.get(index, end + 1) - 1) for index in range(len(robots))]
    logs = [
        [row[2] for row in rows if row[:2] == ["log", index] and row[2][0] <= tick] for index, tick in enumerate(last)
    ]
    return {"ticks": end, "last_ticks": last, "logs": logs, "scores": [row[1] for row in rows if row[0] == "score"]}


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        install_probes(home)
        jobs = [home / f"{name}.{play}" for name in names for play in (1, 2)]
        for job in jobs:
            job.write_text(job_text(SCENARIOS[job.stem]))
        subprocess.run(["java", *JVM, "-cp", f"{CLASSPATH}:bin", "Recorder", home, *jobs], cwd=home, check=True)
        for name in names:
            first, second = (outcome(SCENARIOS[name], (home / f"{name}.{play}.out").read_text()) for play in (1, 2))
            if first != second:
                print(f"{name}: two plays differ, so it was not written")
                continue
            text = json.dumps(SCENARIOS[name] | first, separators=(",", ":"))
            (HERE.parent / "traces" / f"{name}.json.xz").write_bytes(lzma.compress(text.encode()))
            print(f"{name}: {first['ticks']} ticks")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SCENARIOS))
