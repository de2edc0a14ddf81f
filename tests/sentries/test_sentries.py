"""Battles with sentries that were recorded on Robocode 1.9.3.9 (see recorder/) play the same here, tick for tick."""

import json
import lzma
from operator import attrgetter
from pathlib import Path

import pytest

import tankyard
from tankyard import Battle, Entrant, Rules

TRACES = sorted((Path(__file__).parent / "traces").glob("*.json.xz"))
FIELDS = {
    "status": "x y heading velocity energy distance_remaining others num_sentries",
    "scanned_robot": "name bearing distance energy is_sentry_robot",
    "hit_by_bullet": "name bearing heading power",
    "bullet_hit": "name energy bullet.x bullet.y",
    "bullet_missed": "bullet.x bullet.y",
    "bullet_hit_bullet": "bullet.x bullet.y hit_bullet.power",
    "hit_robot": "name bearing energy is_my_fault",
    "hit_wall": "bearing",
    "robot_death": "name",
}
SCORE = attrgetter(
    *("total", "survival", "last_survivor", "bullet_damage", "bullet_bonus", "ram_damage", "ram_bonus"),
    *("firsts", "seconds", "thirds"),
)


def scripted(script, log):
    """A robot class that plays its program and logs what it sees, as recorder/probe/Script.java does."""
    program = script["program"]

    def play(robot, block):
        for step, (name, *args) in enumerate(program.get(block, [])):
            before = robot.time
            getattr(robot, name)(*args)
            if robot.time != before:
                log.append([robot.time, "returned", block, step])

    def run(robot):
        play(robot, "setup")
        while "loop" in program:
            play(robot, "loop")

    def handler(kind):
        def handle(robot, event):
            source = event.status if kind == "status" else event
            log.append([robot.time, kind, *(attrgetter(path)(source) for path in FIELDS[kind].split())])
            play(robot, kind)

        return handle

    handlers = {f"on_{kind}": handler(kind) for kind in FIELDS}
    return type("Scripted", (getattr(tankyard, script["kind"]),), {"run": run, **handlers})


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name.partition(".")[0])
def test_a_recorded_battle_plays_the_same(path):
    trace = json.loads(lzma.decompress(path.read_bytes()))
    scripts = trace["robots"]
    logs = [[] for _ in scripts]
    result = Battle(
        [Entrant(scripted(script, logs[index]), name=f"#{index}") for index, script in enumerate(scripts)],
        rounds=1,
        rules=Rules(**trace["rules"]),
        starts=[script["start"] for script in scripts],
        shuffle=False,
    ).run()

    for script, recorded in zip(scripts, trace["logs"], strict=True):
        if script["kind"] == "Sentry":  # we differ on purpose: at time 0 only, Robocode tells a sentry one too few
            recorded[0][-2] += 1
    seen = [[row for row in log if row[0] <= last] for log, last in zip(logs, trace["last_ticks"], strict=True)]
    rows = [
        (recorded[0], index, ours, recorded)
        for index in range(len(scripts))
        for ours, recorded in zip(seen[index], trace["logs"][index], strict=False)
    ]
    for _, index, ours, recorded in sorted(rows, key=lambda row: row[0]):  # so that the first difference is reported
        assert ours == pytest.approx(recorded, abs=1e-6), f"#{index} saw {ours}, and on Robocode {recorded}"
    assert [len(log) for log in seen] == [len(log) for log in trace["logs"]]
    assert result.ticks == trace["ticks"]
    for script, score, recorded in zip(scripts, result.scores, trace["scores"], strict=True):
        if script["kind"] == "Sentry":  # we differ on purpose: Robocode fills in damage columns that it never adds up
            assert recorded[0] == 0 and not any(SCORE(score))
        else:
            assert list(SCORE(score)) == pytest.approx(recorded, abs=0.500001), score.name  # Robocode rounds them
