package club;

import robocode.*;

public class Ponderer extends AdvancedRobot {
    public void run() {
        for (int tick = 0; tick < 20; tick++) {
            plan();
            execute();
        }
    }

    private void plan() { ponder(); }

    private void ponder() {
        for (long until = System.nanoTime() + 10_000_000; System.nanoTime() < until; ) String.valueOf(until);
    }
}
