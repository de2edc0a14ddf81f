package probe;

import java.io.*;
import java.lang.reflect.Method;
import java.util.*;
import robocode.*;
import robocode.util.Utils;

/** Runs one robot's program from a recording, and prints what the robot sees as JSON lines. */
class Script {
    private final Robot robot;
    private Map<String, List<String[]>> program;

    Script(Robot robot) { this.robot = robot; }

    /** Each line is a block's name and a call. A Java robot's home is its data folder. */
    private void load() {
        if (program != null) return;
        program = new HashMap<>();
        try (BufferedReader file = new BufferedReader(new FileReader(System.getProperty("user.home") + "/program"))) {
            for (String line; (line = file.readLine()) != null; ) {
                String[] words = line.split(" ");
                program.computeIfAbsent(words[0], block -> new ArrayList<>()).add(Arrays.copyOfRange(words, 1, words.length));
            }
        } catch (IOException e) {
            throw new RuntimeException(e);
        }
    }

    void run() {
        load();
        play("setup", null);
        while (program.containsKey("loop")) play("loop", null);
    }

    void on(String kind, Event event, Object... fields) {
        load();
        note(kind, fields);
        play(kind, event);
    }

    private void note(String kind, Object... fields) {
        List<Object> row = new ArrayList<>(List.of(robot.getTime(), kind));
        row.addAll(Arrays.asList(fields));
        row.replaceAll(field -> field instanceof String ? "\"" + field + "\"" : field);
        System.out.println(row);
    }

    private void play(String block, Event event) {
        int step = 0;
        for (String[] call : program.getOrDefault(block, List.of())) {
            long before = robot.getTime();
            invoke(call, event);
            if (robot.getTime() != before) note("returned", block, step);
            step++;
        }
    }

    private void invoke(String[] call, Event event) {
        if (call[0].equals("wait_until_stopped")) {
            AdvancedRobot me = (AdvancedRobot) robot;
            me.waitFor(new MoveCompleteCondition(me));
        } else if (call[0].equals("every")) {
            int period = (int) Double.parseDouble(call[1]);
            ((AdvancedRobot) robot).addCustomEvent(new Condition() {
                public boolean test() { return robot.getTime() % period == period - 1; }
            });
        } else if (call[0].equals("set_event_priority")) {
            ((AdvancedRobot) robot).setEventPriority(call[1], Integer.parseInt(call[2]));
        } else {
            Object[] args = new Object[call.length - 1];
            for (int i = 0; i < args.length; i++) args[i] = value(call[i + 1], event);
            reflect(call[0].replace("_", ""), args);
        }
    }

    private void reflect(String name, Object[] args) {
        for (Method method : robot.getClass().getMethods()) {
            if (!method.getName().equalsIgnoreCase(name) || method.getParameterCount() != args.length) continue;
            try {
                method.invoke(robot, args);
                return;
            } catch (java.lang.reflect.InvocationTargetException e) {
                if (e.getCause() instanceof Error) throw (Error) e.getCause();
                throw new RuntimeException(e.getCause());
            } catch (IllegalAccessException e) {
                throw new RuntimeException(e);
            }
        }
        throw new IllegalArgumentException(name);
    }

    private Object value(String word, Event event) {
        switch (word) {
            case "True": return true;
            case "False": return false;
            case "bearing": return coarse(bearing(event));
            case "abeam": return coarse(Utils.normalRelativeAngleDegrees(bearing(event) + 80));
            case "aim": return coarse(offset(event, robot.getGunHeading()) + 0.37);
            case "lock": return coarse(1.9 * offset(event, robot.getRadarHeading()) + 0.21);
            default: return Double.parseDouble(word);
        }
    }

    private static double coarse(double angle) { return Math.floor(angle * 1024 + 0.5) / 1024; }

    private double offset(Event event, double from) {
        return Utils.normalRelativeAngleDegrees(robot.getHeading() + bearing(event) - from);
    }

    private static double bearing(Event event) {
        if (event instanceof ScannedRobotEvent) return ((ScannedRobotEvent) event).getBearing();
        if (event instanceof HitByBulletEvent) return ((HitByBulletEvent) event).getBearing();
        if (event instanceof HitRobotEvent) return ((HitRobotEvent) event).getBearing();
        return ((HitWallEvent) event).getBearing();
    }

    void status(StatusEvent e) {
        RobotStatus s = e.getStatus();
        on("status", e, s.getX(), s.getY(), s.getHeading(), s.getGunHeading(), s.getRadarHeading(), s.getVelocity(),
            s.getEnergy(), s.getGunHeat(), s.getDistanceRemaining(), s.getTurnRemaining(), s.getGunTurnRemaining(),
            s.getRadarTurnRemaining(), s.getOthers());
    }
    void scanned(ScannedRobotEvent e) {
        on("scanned_robot", e, e.getTime(), e.getName(), e.getBearing(), e.getDistance(), e.getHeading(), e.getVelocity(), e.getEnergy());
    }
    void shot(HitByBulletEvent e) { on("hit_by_bullet", e, e.getTime(), e.getName(), e.getBearing(), e.getHeading(), e.getPower()); }
    void hit(BulletHitEvent e) { on("bullet_hit", e, e.getTime(), e.getName(), e.getEnergy(), e.getBullet().getX(), e.getBullet().getY()); }
    void missed(BulletMissedEvent e) { on("bullet_missed", e, e.getTime(), e.getBullet().getX(), e.getBullet().getY()); }
    void parried(BulletHitBulletEvent e) { on("bullet_hit_bullet", e, e.getTime(), e.getBullet().getX(), e.getBullet().getY(), e.getHitBullet().getPower()); }
    void rammed(HitRobotEvent e) { on("hit_robot", e, e.getTime(), e.getName(), e.getBearing(), e.getEnergy(), e.isMyFault()); }
    void wall(HitWallEvent e) { on("hit_wall", e, e.getTime(), e.getBearing()); }
    void died(RobotDeathEvent e) { on("robot_death", e, e.getTime(), e.getName()); }
}
