package club;

import java.util.List;
import robocode.*;

/** Does things at random wherever it can, and prints all that it sees. test_turns.py has its twin. */
public class Fidget extends AdvancedRobot {
    private long dice;
    private int depth;

    private int roll(int sides) {
        dice = (dice * 1103515245 + 12345) % (1L << 31);
        return (int) (dice >> 8) % sides;
    }

    private void see(String where, List<Event> waiting) {
        StringBuilder line = new StringBuilder(getTime() + " " + where);
        for (Event e : waiting) line.append(" " + e.getClass().getSimpleName() + e.getTime());
        out.println(line);
    }

    private void addCondition() {
        int odds = 1 + roll(9);
        addCustomEvent(new Condition("", new int[] {80, 80, 80, 99, 40, 10, 5}[roll(7)]) {
            public boolean test() {
                int action = roll(30);
                if (action == 0) see("condition", getAllEvents());
                if (action == 1) clearAllEvents();
                if (action < 8) removeCustomEvent(this);
                return roll(odds) == 0;
            }
        });
    }

    private void act(String where) {
        see(where, List.of());
        depth++;
        try {
            for (int action = roll(24); action < 14 && depth < 6; action = roll(24)) {
                if (action == 0) execute();
                if (action == 1 || action == 2) scan();
                if (action == 3) turnGunRight(roll(60));
                if (action == 4 && depth == 1) ahead(roll(200) - 100);
                if (action == 5) fire(1);
                if (action == 6) setFire(2);
                if (action == 7) see("sees", getAllEvents());
                if (action == 8 && roll(4) == 0) clearAllEvents();
                if (action == 9) setInterruptible(roll(3) == 0);
                if (action == 10 && roll(4) == 0) addCondition();
                if (action == 11) setTurnRight(roll(90));
                if (action == 12) setTurnRadarRight(roll(3) == 0 ? 400 : roll(40) - 20);
                if (action == 13 && roll(40) == 0) setEventPriority("ScannedRobotEvent", new int[] {10, 10, 80, 99}[roll(4)]);
            }
        } finally {
            depth--;
        }
        see("done", List.of());
    }

    public void run() {
        dice = (long) getX();
        while (true) {
            act("run");
            execute();
        }
    }

    private void handle(Event e) { act(e.getClass().getSimpleName() + e.getTime()); }
    public void onScannedRobot(ScannedRobotEvent e) { handle(e); }
    public void onHitByBullet(HitByBulletEvent e) { handle(e); }
    public void onHitRobot(HitRobotEvent e) { handle(e); }
    public void onBulletHit(BulletHitEvent e) { handle(e); }
    public void onCustomEvent(CustomEvent e) { handle(e); }
    public void onWin(WinEvent e) { handle(e); }
    public void onDeath(DeathEvent e) { handle(e); }
}
