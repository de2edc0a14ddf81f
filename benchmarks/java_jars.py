"""Round robins of real robots' jars on both engines, for `java.py --jars`. Linux only.

It compares CPU time, from the start of the command to its end: that of Robocode's one JVM, and that of every process
that our command starts. The time of a warm tick comes from what twice as many battles add.
"""

import hashlib
import json
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import robocode_peer

from tankyard import Battle
from tankyard.entrants.finding import expand
from tankyard.hosting.runtimes.java.runtime import JavaRuntime
from tankyard.league import tournament
from tankyard.system import libc

ROUNDS, BATTLES_A_PAIR = 35, 2
PR_SET_CHILD_SUBREAPER = 36
# From ec-robocode/gp/lib in the repository jlowenz/ec-robocode. The last two were drawn by lot from its other jars.
SETS = {
    "light": """ahf.NanoAndrew_.4 cx.nano.Smog_2.6 dmp.nano.Eve_3.41 kc.nano.Splinter_1.1 mld.DustBunny_2.0
        stelo.MirrorNano_1.3""",
    "mixed": """bvh.mini.Wodan_0.50 cf.mini.Chiva_1.0 cx.micro.Smoke_0.96 dft.Virgin_1.25 jam.micro.RaikoMicro_1.44
        tobe.mini.Charon_0.9""",
    "heavy": """cx.mini.Nimrod_0.55 mue.Ascendant_1.2.20 pez.mako.Mako_1.5 pez.rumble.Ali_0.4.9
        voidious.mini.Komarious_1.56 vuen.Fractal_0.55""",
    "drawn-1": """bvh.fry.Freya_0.80 cjk.Merkava_0.3.0 jep.Terrible_0.4.1 muf.CrazyKitten_0.9 radnor.RamRod_1.0
        whind.Wisdom_0.5.1""",
    "drawn-2": """gg.Wolverine_2.0_source matt.UnderDark3_2.4.34 mue.Hyperion_0.8 peterPark.StationaryGrumpy_1.019.31.1
        tobe.Squirrel_toddler tobe.micro.Squirtle_1.5""",
}


def cpu_seconds_of(command):
    """With all its descendants: those that outlive their parents become our children, and are waited for."""
    libc.call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    earlier = set(psutil.Process().children())  # such as our own fork server, which lasts as long as we do
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        errors = process.stderr.read()
    if process.returncode:
        raise SystemExit(errors)
    while orphans := set(psutil.Process().children()) - earlier:
        psutil.wait_procs(orphans)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ours(jars, battles):
    """CPU seconds, and ticks."""
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "battles.db")
        options = ["--battles", str(battles), "--rounds", str(ROUNDS), "--seed", "1", "--db", db]
        cpu = cpu_seconds_of([sys.executable, "-m", "tankyard", "tournament", *jars, *options])
        stored = tournament(jars, battles=battles, rounds=ROUNDS, seed=1, db=db)
    return cpu, sum(outcome.ticks for _, outcome in stored.battles)


def theirs(jars, battles, kept):
    names = [JavaRuntime().name_of(side.members[0].source) for side in expand(jars)]
    file = kept / f"{hashlib.sha256(repr([names, battles]).encode()).hexdigest()}.json"
    if not file.exists():
        with tempfile.TemporaryDirectory() as only_these:
            for jar in jars:
                shutil.copy(jar, only_these)
            played = robocode_peer.play(names, rounds=ROUNDS, battles=battles, add=only_these, round_robin=True)
        if any(len(battle["scores"]) != 2 for battle in played):
            raise SystemExit(f"Robocode cannot load one of {', '.join(names)}.")
        kept.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps([played[-1]["cpu"], sum(battle["ticks"] for battle in played)]))
    return json.loads(file.read_text())


def compare(folder, set_names, kept, *, also_warm):
    sets = {name: [folder / f"{stem}.jar" for stem in SETS[name].split()] for name in set_names or ()}
    sets = sets or {folder.name: sorted(folder.glob("*.jar"))}
    for jars in sets.values():
        if missing := [jar.name for jar in jars if not jar.is_file()]:
            raise SystemExit(f"{folder} lacks {', '.join(missing)}.")
        if len(jars) < 2:
            raise SystemExit(f"{folder} must hold two jars or more.")
    Battle(["Duck", "Duck"], rounds=1).run()  # compiles the engine, if this is its first run
    for name, jars in sets.items():
        there, here = theirs(jars, BATTLES_A_PAIR, kept), ours(jars, BATTLES_A_PAIR)
        print(
            f"{name}: Robocode {there[0]:.1f} CPU seconds for {there[1]:,} ticks, "
            f"tankyard {here[0]:.1f} for {here[1]:,}: {there[0] / here[0]:.2f}× (target 1×)",
            flush=True,
        )
        if also_warm:
            doubled = theirs(jars, 2 * BATTLES_A_PAIR, kept), ours(jars, 2 * BATTLES_A_PAIR)
            for label, first, second in zip(("Robocode", "tankyard"), (there, here), doubled, strict=True):
                print(f"  {label}: {1e6 * (second[0] - first[0]) / (second[1] - first[1]):.0f} µs a tick once warm")
