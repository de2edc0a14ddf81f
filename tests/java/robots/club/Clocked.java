package club;

import robocode.*;

/** Fires one shot, whose power comes from the clock. */
public class Clocked extends Robot {
    private boolean fired;

    public void run() { while (true) turnGunRight(360); }

    public void onScannedRobot(ScannedRobotEvent e) {
        if (!fired) fired = fireBullet(1 + new java.util.Random(System.nanoTime()).nextDouble()) != null;
    }
}
