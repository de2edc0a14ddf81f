"""The same robot as Probe.java. The file `task` in its data folder says what it does."""

import random

from tankyard import TeamRobot

runs = 0


class Probe(TeamRobot):
    def run(self):
        global runs
        runs += 1
        self.task = task = (self.data_dir / "task").read_text()
        if task == "fight":
            while True:
                self.set_ahead(120)
                self.set_turn_right(35)
                self.turn_gun_left(50)
        elif task == "count":
            print("run", runs)
        elif task == "draw":
            print(random.random())
        elif task == "save":
            with (self.data_dir / "log").open("a") as log:
                log.write("x")
        elif task == "talk":
            self.broadcast_message(f"from {self.name}")
        elif task == "show":
            self.set_debug_property("mood", "calm")
        elif task == "err":
            raise ValueError("on purpose")
        elif task == "scribble":
            self.memory["file"] = file = (self.data_dir / "bytes").open("wb")
            for _ in range(20_001):
                file.write(b"x")
        elif task == "flood" and self.round_num == 0:
            while True:
                print("x" * 9999)
        elif task == "hang" and self.round_num == 0:
            with (self.data_dir / "table").open("w") as table:
                table.write("half")
                table.flush()
                self.execute()
                while True:
                    pass

    def on_scanned_robot(self, event):
        if self.task == "fight":
            self.set_fire(2)

    def on_message_received(self, event):
        print(self.time, event.message)
