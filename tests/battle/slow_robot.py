"""A robot whose turns take known times."""

from tankyard import Battle

SLOW = """
    import time
    from tankyard import AdvancedRobot

    def burn(seconds):
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass

    class Slow(AdvancedRobot):
        def run(self):
            burn(0.05)  # a round's start has an allowance of its own
            while True:
                self.execute()
                if (self.round_num, self.time) == (1, 17):
                    burn(self.params.get("spike", 0.02))
                elif self.time == 30:
                    time.sleep(0.04)
                self.think()

        def think(self):
            burn(0.0003)
"""
STARTS = [(100, 100, 0), (200, 100, 270)]


def play(robot, **options):
    return Battle([robot, "Hunter"], rounds=2, seed=1, starts=STARTS, **{"time_limit": 0.1} | options).run()
