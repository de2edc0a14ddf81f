package club;

import java.awt.Graphics2D;
import java.io.PrintStream;
import robocode.*;

/** Acts only through the first round's robot, gives NaN orders, and tells how it dies. */
public class Mortal extends AdvancedRobot {
    private static Mortal first;
    private static PrintStream console;
    private static Graphics2D graphics;

    public void run() {
        if (first == null) {
            first = this;
            console = out;
            graphics = getGraphics();
        }
        graphics.drawLine(1, 2, 3, 4);
        first.ahead(20);
        first.setAhead(100);
        first.setTurnRight(90);
        first.setAhead(Double.NaN);
        first.setTurnRight(Double.NaN);
        console.println("ordered " + first.getDistanceRemaining());
        first.execute();
        console.println(first.getY() + " " + first.getDistanceRemaining() + " " + first.getTurnRemaining());
        addCustomEvent(new Condition() { public boolean test() { return getEnergy() == 0; } });
        while (getEnergy() > 0) {
            setAhead(getTime() % 6 < 3 ? 1000 : -1000);
            execute();
        }
        console.println("returned");
        execute();
        console.println("went on");
    }

    private void last(String text) { if (getEnergy() == 0) console.println(text); }
    public void onStatus(StatusEvent e) { last("status, moving " + (e.getStatus().getVelocity() != 0)); }
    public void onCustomEvent(CustomEvent e) { last("custom"); }
    public void onHitByBullet(HitByBulletEvent e) { last("hit"); }
    public void onDeath(DeathEvent e) { last("death"); }
}
