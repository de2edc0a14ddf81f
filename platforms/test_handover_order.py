"""With the engine and a robot on different cores, neither sees its turn before it sees what the other wrote."""

import pytest

from tankyard import Battle, Rules

# Each tick's order shows in the next tick's readings, so a stale order or a stale reading breaks the sum.
ECHO = """
import time
from tankyard import AdvancedRobot

class Echo(AdvancedRobot):
    def run(self):
        heading, wrong = self.radar_heading, 0
        for tick in range(1, 20_001):
            turn = tick * 7 % 41
            self.set_turn_radar_right(turn)
            if tick % 500 == 0:
                time.sleep(0.005)  # so that the others fall asleep, and must be woken
            self.execute()
            heading += turn
            wrong += self.time != tick or abs((self.radar_heading - heading + 180) % 360 - 180) > 1e-6
        print(wrong, "wrong in", tick)
"""


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_no_order_or_reading_is_stale(isolation, tmp_path):
    (robot := tmp_path / "echo.py").write_text(ECHO)
    rules = Rules(inactivity_time=20_000)
    result = Battle([robot, robot], rounds=1, rules=rules, isolation=isolation, time_limit=None).run()
    assert list(result.consoles.values()) == ["0 wrong in 20000\n"] * 2
