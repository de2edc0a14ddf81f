"""The same robot as probe.py, compiled. It has no blocking call, so `tick` waits for the gun."""

import random

from tankyard import CompiledRobot, TeamRobot


class Probe(CompiledRobot, TeamRobot):
    task: str = ""
    runs: int = 0

    def start(self):
        self.runs += 1
        self.task = task = (self.data_dir / "task").read_text()
        if task == "draw":
            print(random.random())
        elif task == "save":
            with (self.data_dir / "log").open("a") as log:
                log.write("x")
        elif task == "scribble":
            self.file = (self.data_dir / "bytes").open("wb")
            for _ in range(20_001):
                self.file.write(b"x")
        elif task == "hang" and self.round_num == 0:
            self.file = (self.data_dir / "table").open("w")
            self.file.write("half")
            self.file.flush()

    def tick(self):
        task = self.task
        if task == "err" and self.time == 1:
            raise ValueError("on purpose")
        if task == "fight" and self.gun_turn_remaining == 0:
            self.set_ahead(120)
            self.set_turn_right(35)
            self.set_turn_gun_left(50)
        elif task == "count" and self.time == 1:
            print("run", self.runs)
        elif task == "talk" and self.time == 0:
            self.broadcast_message(f"from {self.name}")
        elif task == "show":
            self.set_debug_property("mood", "calm")
        while task == "flood" and self.round_num == 0 and self.time == 1:
            print("x" * 9999)
        while task == "hang" and self.round_num == 0 and self.time == 1:
            pass

    def on_scanned_robot(self, event):
        if self.task == "fight":
            self.set_fire(2)

    def on_message_received(self, event):
        print(self.time, event.message)
