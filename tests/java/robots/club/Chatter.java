package club;

import java.awt.Graphics2D;
import robocode.*;

public class Chatter extends AdvancedRobot {
    public void run() {
        out.print("first, ");
        Thread other = new Thread(() -> out.print("then é, "));
        other.start();
        while (other.isAlive()) Thread.yield();
        System.err.println("and last");
    }

    public void onPaint(Graphics2D g) { if (getTime() == 1) out.println("x".repeat(5 << 20)); }
}
