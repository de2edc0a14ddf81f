package club;

import robocode.*;

public class Ponderer extends AdvancedRobot {
    private long thought;

    public void run() {
        for (int tick = 0; tick < 100; tick++) {
            plan();
            execute();
        }
    }

    private void plan() { ponder(); }

    private void ponder() {
        // By count and not by the clock, which on a busy machine would end it whenever it had been interrupted.
        for (long step = 0; step < 2_000_000; step++) thought = thought * 31 + step ^ thought >>> 7;
    }
}
