"""A JVM serves one battle after another only if each gets the result that it has alone."""

import shutil
import subprocess

import pytest

from tankyard import Battle, Entrant, Rules
from tankyard.hosting.runtimes.java.installation import api_jar
from tankyard.league import tournament

# Whatever `state` gives shows in the robot's play. At the end it tells its scratch folder, which is its process's own.
KEEPER = """\
package {package};
import java.io.*;
import java.util.*;
import robocode.*;

public class Keeper extends AdvancedRobot {{
    static int count;
    static Object kept;

    double state() throws Exception {{ {state} }}

    public void run() {{
        try {{
            for (double state = state(); ; turnRight(70)) {{
                ahead(20 + 37 * state % 150);
                turnGunRight(360);
            }}
        }} catch (Exception failure) {{
            throw new IllegalStateException(failure);
        }}
    }}

    public void onScannedRobot(ScannedRobotEvent e) {{ fire(3); }}
    public void onBattleEnded(BattleEndedEvent e) {{ throw new Error(System.getProperty("java.io.tmpdir")); }}
}}
"""
WARM = {
    "statics": "return ++count;",
    "dice": """
        List<Integer> cards = new ArrayList<>(List.of(1, 2, 3, 4, 5));
        Collections.shuffle(cards);
        return 99 * (Math.random() + StrictMath.random() + new Random().nextDouble() + cards.get(0)
            + robocode.util.Utils.getRandom().nextGaussian()
            + java.util.concurrent.ThreadLocalRandom.current().nextDouble());
    """,
    "openfile": """
        File log = getDataFile("log");
        kept = new RobocodeFileOutputStream(log.getPath(), true);
        ((OutputStream) kept).write(1);
        return log.length() + new File(System.getProperty("user.home"), "log").length();
    """,
    "console": "boolean wasClosed = out.checkError(); out.close(); out.println(); return wasClosed ? 1 : 2;",
    "heap": "if (kept == null) kept = new byte[(int) (Runtime.getRuntime().maxMemory() * 0.55)]; return 1;",
    "names": """
        Map<String, Object> table = new HashMap<>();
        table.put(getName(), this);
        Runnable lambda = () -> count += table.keySet().iterator().next().length();
        lambda.run();
        return (count + " times").length();
    """,
}
FRESH = {
    "property": 'System.setProperty("n", System.getProperty("n", "") + "x"); return System.getProperty("n").length();',
    "locale": "int was = Locale.getDefault().getLanguage().charAt(0); Locale.setDefault(Locale.ITALY); return was;",
    "timer": "kept = new Timer(); return Thread.activeCount();",
    "streams": "int was = System.in.available(); System.setIn(new ByteArrayInputStream(new byte[9])); return was;",
    "api": """
        int was = robocode.util.Utils.getRandom().getClass() == Random.class ? 1 : 2;
        robocode.control.RandomFactory.setRandom(new Random(1) {});
        return was;
    """,
    "identity": """
        Map<Object, Integer> table = new HashMap<>();
        for (int i = 0; i < 50; i++) table.put(new Object(), i);
        return table.values().iterator().next();
    """,
    "memory": "try { kept = new byte[1 << 30]; } catch (Error hidden) {} return 1;",
    "scratch": """
        File log = new File(System.getProperty("java.io.tmpdir"), "log");
        try (OutputStream stream = new FileOutputStream(log, true)) { stream.write(1); }
        return log.length();
    """,
}
OPTIONS = {"rounds": 2, "rules": Rules(inactivity_time=100), "time_limit": None, "memory_limit": 512}


@pytest.fixture(scope="module")
def keepers(java, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keepers")
    for way, state in (WARM | FRESH).items():
        (folder / way).mkdir()
        (folder / way / "Keeper.java").write_text(KEEPER.format(package=way, state=state))
    subprocess.run(["javac", "-cp", api_jar(), *folder.glob("*/*.java")], check=True)
    return folder


def processes_of(keeper, tmp_path):
    """In which it played two battles of a tournament, each with the result that it has alone."""
    played, processes = tournament([keeper, "Hunter"], battles=2, seed=1, workers=1, **OPTIONS).battles, set()
    for fixture, outcome in played:
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        sides = [
            "Hunter" if each.name == "Hunter" else Entrant(keeper, data_dir=tmp_path / "data")
            for each in fixture.players
        ]
        alone = Battle(sides, seed=fixture.seed, **OPTIONS).run()
        assert (outcome.ticks, [side.total for side in outcome.sides]) == (alone.ticks, [s.total for s in alone.scores])
        [(_, error)] = [error for side in outcome.sides for error in side.errors]
        assert error.startswith("java.lang.Error")
        processes.add(error)
    assert len(played) == 2
    return processes


@pytest.mark.parametrize("way", WARM)
def test_battles_share_a_jvm_and_nothing_else(way, keepers, tmp_path):
    assert len(processes_of(keepers / way / "Keeper.class", tmp_path)) == 1


@pytest.mark.parametrize("way", FRESH)
def test_a_robot_that_could_leave_a_trace_gets_a_new_jvm(way, keepers, tmp_path):
    assert len(processes_of(keepers / way / "Keeper.class", tmp_path)) == 2
