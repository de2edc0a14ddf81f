"""A small clean process that forks, confines, supervises and ends robots' processes for one engine.

It holds nothing of any battle but what a fork of it closes. It ends when the engine does, however that happens, and its
robots end with it.
"""

import gc
import json
import os
import selectors
import signal
import socket
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tankyard.errors import ConfinementError
from tankyard.hosting.confinement.linux.confined import ConfinedProcess
from tankyard.hosting.confinement.linux.quota import Quota, QuotaForEachBattle
from tankyard.hosting.confinement.linux.restrictions import Restrictions
from tankyard.hosting.confinement.robots_process import preload
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.system.linux import state_of

MAX_REQUEST_BYTES = 2**17
_WATCH_SECONDS = 0.02


def main() -> None:
    engine = socket.socket(fileno=0)
    for ending in signal.SIGHUP, signal.SIGTERM:  # the engine has it too, and will end its robots in good order
        signal.signal(ending, signal.SIG_IGN)
    with suppress(ConnectionError):
        try:
            restrictions = Restrictions()
        except ConfinementError as error:
            engine.send(json.dumps({"problem": str(error)}).encode())
            while engine.recv(1):
                pass
        else:
            preload()
            gc.freeze()  # so that a robot's collector does not copy the pages that it shares with us
            engine.send(json.dumps({"problem": None}).encode())
            _Server(engine, restrictions).serve()


class _Server:
    def __init__(self, engine: socket.socket, restrictions: Restrictions) -> None:
        self._engine, self._restrictions = engine, restrictions
        self._robots: dict[str, ConfinedProcess] = {}
        self._selector = selectors.PollSelector()
        self._selector.register(engine, selectors.EVENT_READ, self._answer_engine)
        self._engine_folder = Path(f"/proc/{os.getppid()}")

    def serve(self) -> None:
        next_watch = 0.0
        try:
            while True:
                for key, _ in self._selector.select(max(0, next_watch - time.monotonic()) if self._robots else None):
                    if self._selector.get_map().get(key.fd) is key:  # it may just have been stopped
                        key.data()
                if (began := time.monotonic()) >= next_watch:
                    self._watch()
                    next_watch = time.monotonic() + max(_WATCH_SECONDS, 10 * (time.monotonic() - began))
        finally:
            for robot in self._robots.values():
                robot.stop(has_ended=False)

    def _answer_engine(self) -> None:
        data, descriptors, _, _ = socket.recv_fds(self._engine, MAX_REQUEST_BYTES, 3)
        if not data:
            raise ConnectionError
        request = json.loads(data)
        reply = self._stop(request) if "stop" in request else self._start(request, descriptors)
        self._engine.send(json.dumps(reply | {"id": request["id"]}).encode())

    def _start(self, request: dict[str, Any], descriptors: list[int]) -> dict[str, Any]:
        machine_calls.load(request["machine_code"])
        place = request["data_dir"], request["data_quota"]
        quotas = (robot.quota for robot in self._robots.values())
        quota = next((each for each in quotas if (each.folder, each.limit) == place), None) or (
            QuotaForEachBattle if request["is_warm"] else Quota
        )(*place)
        try:
            robot = ConfinedProcess(request, descriptors, self._restrictions, quota, self._selector)
        except OSError as error:
            return {"error": str(error)}
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        self._robots[request["start"]] = robot
        return {"pid": robot.pid}

    def _stop(self, request: dict[str, Any]) -> dict[str, Any]:
        robot = self._robots.pop(request["stop"], None)
        return {"ending": asdict(robot.stop(request["has_ended"]))} if robot else {}

    def _watch(self) -> None:
        is_paused = False  # as by Ctrl-Z, which reaches neither us nor the robots
        with suppress(OSError):
            is_paused = state_of(self._engine_folder) == "T"
        for robot in self._robots.values():
            robot.watch(is_paused)
