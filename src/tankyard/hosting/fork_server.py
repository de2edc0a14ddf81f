"""A small clean process that forks, confines, watches and ends robots' processes for one engine.

It holds nothing of any battle, so a fork of it does not either. It ends when the engine does, however that happens,
and its robots end with it.
"""

import gc
import json
import mmap
import os
import select
import signal
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from tankyard.errors import ConfinementError
from tankyard.hosting import child
from tankyard.hosting.bell import robots_end
from tankyard.hosting.confinement import Confinement
from tankyard.hosting.quota import Quota
from tankyard.robot.mailbox import Layout, Mailbox

MAX_REQUEST_BYTES = 2**17
_WATCH_SECONDS = 0.02


@dataclass
class _Robot:
    pid: int
    quota: Quota
    breach: str | None = None


def main() -> None:
    engine = socket.socket(fileno=0)
    try:
        confinement = Confinement()
    except ConfinementError as error:
        engine.send(json.dumps({"problem": str(error)}).encode())
        return
    gc.freeze()  # so that a robot's collector does not copy the pages that it shares with us
    robots: dict[str, _Robot] = {}
    reply: dict[str, Any] | None = {"problem": None}
    next_watch = 0.0
    while True:
        try:
            if reply:
                engine.send(json.dumps(reply).encode())
            reply = None
            if select.select([engine], [], [], max(0, next_watch - time.monotonic()) if robots else None)[0]:
                data, descriptors, _, _ = socket.recv_fds(engine, MAX_REQUEST_BYTES, 3)
                if not data:
                    break
                reply = _answer(json.loads(data), descriptors, robots, confinement)
        except ConnectionError:
            break
        if time.monotonic() >= next_watch:
            began = time.monotonic()
            _watch(robots)
            next_watch = time.monotonic() + max(_WATCH_SECONDS, 10 * (time.monotonic() - began))
    for robot in robots.values():
        _stop(robot)


def _answer(
    request: dict[str, Any], descriptors: list[int], robots: dict[str, _Robot], confinement: Confinement
) -> dict[str, Any]:
    reply = {"id": request["id"]}
    if "stop" in request:
        robot = robots.pop(request["stop"], None)
        return reply | ({"status": _stop(robot), "breach": robot.breach} if robot else {})
    quota = Quota(request["data_dir"], request["data_quota"])
    try:
        if (pid := os.fork()) == 0:
            _become_robot(request, descriptors, confinement)
        robots[request["start"]] = _Robot(pid, quota)
        _spread(robots, request["cpus"])
        return reply | {"pid": pid}
    except OSError as error:
        return reply | {"error": str(error)}
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def _spread(robots: dict[str, _Robot], cpus: list[int]) -> None:
    """With as many robots as processors, give each its own. Linux often leaves two on one, at half the speed."""
    for number, robot in enumerate(robots.values()):
        with suppress(OSError):
            os.sched_setaffinity(robot.pid, [cpus[number]] if len(robots) == len(cpus) else cpus)


def _watch(robots: dict[str, _Robot]) -> None:
    for robot in robots.values():
        if not robot.breach:
            robot.breach = robot.quota.breach(robot.pid)
            if robot.breach:
                os.kill(robot.pid, signal.SIGKILL)


def _stop(robot: _Robot) -> int:
    os.kill(robot.pid, signal.SIGKILL)  # it is ours until we have waited for it, so the id cannot have been reused
    status = os.waitstatus_to_exitcode(os.waitpid(robot.pid, 0)[1])
    robot.breach = robot.breach or robot.quota.breach(None)
    if robot.breach:
        robot.quota.trim()
    return status


def _become_robot(request: dict[str, Any], descriptors: list[int], confinement: Confinement) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_RDWR), 0)  # in place of the engine's socket
        os.dup2(0, 2)
        memory_file, read_end, write_end = descriptors
        layout = Layout(*request["layout"])
        memory = mmap.mmap(memory_file, layout.size)
        os.close(memory_file)
        os.environ["TMPDIR"] = request["data_dir"]
        end_turn = robots_end(read_end, write_end, Mailbox.from_buffer(memory))
        memory_limit = request["memory_limit"] + layout.size
        confinement.apply(
            request["readable"], request["data_dir"], memory_limit, request["data_quota"], request["socket_pair"]
        )
        child.serve(memory, layout, end_turn)
    finally:
        os._exit(1)
