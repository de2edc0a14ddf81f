package club;

import robocode.*;

/** Custom events, priorities and the event lists. */
public class Listener extends AdvancedRobot {
    public void run() {
        setEventPriority("ScannedRobotEvent", 12);
        out.println("priorities " + getEventPriority("robocode.ScannedRobotEvent") + " " + getEventPriority("Other"));
        addCustomEvent(new Condition("early", 50) { public boolean test() { return getTime() >= 2; } });
        for (int i = 0; i < 3; i++) scan();
    }

    public void onCustomEvent(CustomEvent e) {
        ScannedRobotEvent waiting = getScannedRobotEvents().get(0);
        out.println(e.getCondition().getName() + " " + e.getPriority() + " sees " + getAllEvents().size() + " "
            + waiting.getName() + " " + waiting.getTime() + " " + waiting.getPriority());
        removeCustomEvent(e.getCondition());
        clearAllEvents();
    }

    public void onScannedRobot(ScannedRobotEvent e) { if (getTime() < 4) out.println("scan " + e.getTime()); }
}
