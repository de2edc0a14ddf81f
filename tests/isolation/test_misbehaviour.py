import math
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tankyard import Battle, RobotLoadError, Rules, Team
from tankyard.engine.frames import read_frames
from tankyard.engine.state import tanks
from tankyard.hosting.timekeeping import Allowances
from tankyard.protocol.outbox import read_outbox
from tankyard.replay.spectator import Spectator

SHORT = Rules(inactivity_time=0)
MISDEEDS = {
    "loops": ("while True: pass", "subject.py, line 7"),
    "forgets to execute": ("while True: self.set_ahead(1)", "self.execute()"),
    "crashes": ("import ctypes; ctypes.string_at(0)", "crashed (Segmentation fault)"),
    "exits": ("sys.exit()", "tried to exit"),
    "exits hard": ("os._exit(7)", "exited with status 7"),
    "interrupts itself": ("raise KeyboardInterrupt", "tried to exit"),
    "floods": ("while True: print('x' * 9999)", "printed more than 4 MB"),
    "sleeps": ("time.sleep(999)", "missed more than 30 ticks"),
    "forges its outbox": ("self._mailbox.outbox_size = 2**40; self.execute()", "makes no sense"),
}


@pytest.mark.parametrize("misdeed", MISDEEDS)
@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_a_robot_that_misbehaves_loses_that_round_and_starts_afresh(subject, misdeed, isolation):
    code, why = MISDEEDS[misdeed]
    robot = subject(
        f"print('began', self.round_num)\nself.execute()\nif self.round_num == 0:\n    {code}\nself.ahead(1)"
    )
    result = Battle([robot, "Duck"], rounds=2, isolation=isolation, time_limit=0.01, rules=SHORT).run()
    console = result.consoles["Subject"]
    assert console.startswith("began 0\n") and console.endswith("began 1\n") and why in console
    assert result.forfeits == {"Subject": 1, "Duck": 0} and result.scores[1].survival >= 50
    assert len(console) < 1_100_000


def test_a_removed_robot_keeps_no_score_for_the_round(subject):
    robot = subject("while True: self.fire(3)", more="def on_bullet_hit(self, event):\n    os._exit(1)")
    result = Battle([robot, "Duck"], rounds=2, starts=[(400, 100, 0), (400, 300, 0)]).run()
    assert (result.scores[0].total, result.scores[1].firsts) == (0, 2)


def test_a_slow_turn_misses_ticks_while_its_orders_go_on(subject):
    code = """
        self.execute()
        self.set_ahead(400)
        self.execute()
        until = time.process_time() + 0.5
        while time.process_time() < until: pass
        self.execute()
        print("time", self.time)
        self.wait_for(lambda: self.distance_remaining == 0)
        print("y", round(self.y))
    """
    robot = subject(code, more="def on_skipped_turn(self, event):\n    print('skipped', event.skipped_turn)")
    result = Battle([robot, "Duck"], rounds=1, time_limit=0.05, starts=[(400, 100, 0), (100, 100, 0)]).run()
    missed = result.missed_ticks["Subject"]
    # Each miss takes a whole allowance of its CPU time, and more if the engine is kept waiting for a core.
    assert 1 <= missed <= 10 and result.forfeits["Subject"] == 0
    skipped = [f"skipped {tick}" for tick in range(3, 3 + missed)]
    assert result.consoles["Subject"].splitlines() == [*skipped, f"time {3 + missed}", "y 500"]


def test_a_robot_that_naps_on_every_tick_is_removed(subject):
    result = Battle([subject("while True: time.sleep(0.08); self.execute()"), "Duck"], rounds=1).run()
    assert "slept or waited for too long" in result.errors["Subject"][0] and result.forfeits["Subject"] == 1


def test_the_time_to_load_and_to_end_a_round_grows_with_the_limit():
    """The next two tests cut it short, as their robots would burn all of it."""
    given = [(each.loading, each.round_start_or_end) for each in map(Allowances, [0.005, 0.03, 1])]
    assert given == [(7.5, 3), (7.5, 3), (250, 100)]


def test_a_robot_that_loops_as_it_loads_is_refused(write, monkeypatch):
    monkeypatch.setattr(Allowances, "loading", 0.5)
    with pytest.raises(RobotLoadError, match="took too long to load"):
        Battle([write("a.py", "while True: pass"), "Duck"]).run()


def test_a_loop_after_the_round_costs_no_points(subject, monkeypatch):
    monkeypatch.setattr(Allowances, "round_start_or_end", 0.5)
    robot = subject("while True: self.fire(3)", more="def on_win(self, event):\n    while True: pass")
    result = Battle([robot, "Duck"], rounds=2, time_limit=0.005, starts=[(400, 100, 0), (400, 300, 0)]).run()
    assert result.scores[0].total == pytest.approx(360) and result.forfeits["Subject"] == 0


# All share one core, so a turn takes several times its CPU time on the wall, and other tests keep the other cores.
ON_A_BUSY_CORE = """
import os, subprocess, sys
from tankyard import Battle, Rules
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(3)]
try:
    print(*Battle(sys.argv[1:], rounds=1, time_limit=0.03, rules=Rules(inactivity_time=0)).run().missed_ticks.values())
finally:
    for hog in hogs: hog.kill()
"""


def test_a_busy_machine_and_a_slow_rival_cost_no_turn(subject):
    thinker = """
        while self.time < 12:
            until = time.process_time() + {}
            while time.process_time() < until: pass
            self.execute()
    """
    robots = [subject(thinker.format(0.012), "quick.py"), subject(thinker.format(0.1), "slow.py")]
    with subprocess.Popen([sys.executable, "-c", ON_A_BUSY_CORE, *robots], stdout=subprocess.PIPE) as engine:
        quick, slow = map(int, engine.stdout.read().split())
    assert quick == 0 < slow


class Tanks(Spectator):
    def __init__(self):
        self.seen = []

    def frames(self, frames):
        self.seen += [
            (tank.x, tank.y, tank.velocity, tank.energy) for frame in read_frames(frames) for tank in tanks(frame)[:1]
        ]


@pytest.mark.parametrize("seed", range(6))
def test_a_robot_that_scribbles_on_its_mailbox_breaks_no_rule(subject, seed):
    code = """
        import ctypes, math
        box, odd = self._mailbox, [0, 1, -1, 2**62, -(2**63), 10**6]
        kept = "outbox_size", "resigned", "drained"
        while True:
            for name, kind in self.random.sample(box._fields_, 12):
                if name not in kept:
                    floats = [math.nan, math.inf, -1e308] * (kind is ctypes.c_double)
                    setattr(box, name, self.random.choice(odd + floats))
            box.wake_when = 0
            self._robot_context.link.end_turn()
            if box.call > 2: os._exit(0)
    """
    watcher = Tanks()
    result = Battle([Team("Us", [subject(code), "Duck"]), "Spinner"], rounds=2, seed=seed).run(spectators=[watcher])
    assert len(watcher.seen) > 200 and all(math.isfinite(score.total) for score in result.scores)
    assert all(17.9 < x < 782.1 and 17.9 < y < 582.1 and abs(v) <= 8 and 0 <= e < 400 for x, y, v, e in watcher.seen)


def test_a_disabled_tank_cannot_be_driven_through_its_mailbox(subject):
    code = """
        while self.energy: self.fire(3)
        where = self.x, self.y
        for _ in range(20):
            self._mailbox.distance_remaining = self._mailbox.saved_distance = 100
            self.execute()
        print(where == (self.x, self.y))
    """
    result = Battle([subject(code), "Duck"], rounds=1, starts=[(400, 300, 0), (100, 100, 0)]).run()
    assert result.consoles["Subject"] == "True\n"


VALID = b'{"type":"show","console":"","colors":{"body":"#ffffff"},"debug":{},'
VALID += b'"drawing":[["arc","#000000",1,[1,2,3,4,5],""]]}'


@settings(max_examples=500, suppress_health_check=list(HealthCheck))
@given(
    st.integers(0, len(VALID)), st.integers(0, 20), st.binary(max_size=20) | st.text('[]{}",:1e9-\\u').map(str.encode)
)
def test_a_damaged_outbox_is_refused_or_read_but_never_raises(start, length, filler):
    assert isinstance(read_outbox(VALID[:start] + filler + VALID[start + length :]), list | None)


@pytest.mark.parametrize(
    "outbox",
    [
        b"[" * 10**6,
        b'{"x":' * 10**5,
        b"\x80\x04K\x01.",
        VALID.replace(b"4,5", b"4"),
        VALID.replace(b"#ffffff", b"url(x)"),
    ],
    ids=range(5),
)
def test_an_outbox_of_nonsense_is_refused(outbox):
    assert read_outbox(VALID) and read_outbox(outbox) is None


@pytest.mark.parametrize("handler", ["on_death", "on_round_ended", "on_battle_ended"])
def test_there_is_time_to_save_at_the_close_of_a_round(subject, handler):
    more = f"def {handler}(self, event):\n    until = time.process_time() + 0.4\n"
    more += "    while time.process_time() < until: pass\n    print('saved')"
    result = Battle([subject("pass", more=more), "Hunter"], rounds=1, time_limit=0.005).run()
    assert (result.consoles["Subject"], result.missed_ticks["Subject"]) == ("saved\n", 0)


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_another_thread_cannot_end_the_turn(subject, isolation):
    code = """
        import threading
        thread = threading.Thread(target=lambda: self.ahead(100))
        thread.start()
        thread.join()
        print(self.time)
    """
    console = Battle([subject(code), "Duck"], rounds=1, isolation=isolation).run().consoles["Subject"]
    assert "Only the thread that is in run" in console and console.endswith("\n0\n")
