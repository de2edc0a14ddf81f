package tankyard;

import static tankyard.Protocol.*;

import java.awt.Color;
import java.awt.Graphics2D;
import java.io.*;
import java.util.*;
import java.util.function.BooleanSupplier;
import robocode.*;
import robocode.robotinterfaces.*;
import robocode.robotinterfaces.peer.*;

/**
 * What a robot acts through. A call into Python costs as much as all of a small robot's thinking, so whatever only reads
 * or writes the mailbox is done here. Python gets every call that has a rule to it, and every doubtful case.
 */
public abstract class Peer implements IBasicRobotPeer {
    // Each kind of robot sees only the interface that it may use.
    private static final class Standard extends Peer implements IStandardRobotPeer {}
    private static final class Junior extends Peer implements IJuniorRobotPeer {}
    private static final class Advanced extends Peer implements IAdvancedRobotPeer {}
    private static final class Team extends Peer implements ITeamRobotPeer {}

    Turns turns;
    private Tank tank;
    private Python python;
    private Canvas canvas;
    private Graphics2D graphics;
    private double width, height, gunCoolingRate;
    private int sentryBorder;
    /** What Python was last told of each setting. Many robots repeat theirs in every tick. */
    final Map<String, Object> settings = new HashMap<>();
    private final Map<String, Boolean> teammates = new HashMap<>();

    public static Peer of(
        Bridge bridge, Turns turns, Canvas canvas, double width, double height, double gunCoolingRate, int sentryBorder
    ) {
        Peer peer = bridge.isA(ITeamRobot.class) ? new Team() : bridge.isA(IAdvancedRobot.class) ? new Advanced()
            : bridge.isA(IJuniorRobot.class) ? new Junior() : new Standard();
        peer.turns = turns;
        peer.tank = turns.tank;
        peer.python = turns.python;
        peer.canvas = canvas;
        peer.graphics = peer.newGraphics();
        peer.width = width;
        peer.height = height;
        peer.gunCoolingRate = gunCoolingRate;
        peer.sentryBorder = sentryBorder;
        return peer;
    }

    Graphics2D newGraphics() { return (Graphics2D) canvas.create(); }

    public String getName() { return tank.ownName(); }
    public double getBattleFieldWidth() { return width; }
    public double getBattleFieldHeight() { return height; }
    public double getGunCoolingRate() { return gunCoolingRate; }
    public int getSentryBorderSize() { return sentryBorder; }
    public int getNumRounds() { return tank.rounds; }
    public Graphics2D getGraphics() { return graphics; }
    public void getCall() {}  // these two count calls, and we set no limit
    public void setCall() {}

    public long getTime() { return tank.time(); }
    public int getRoundNum() { return tank.whole(ROUND); }
    public int getOthers() { return tank.whole(OTHERS); }
    public int getNumSentries() { return tank.whole(SENTRIES); }
    public double getEnergy() { return tank.real(ENERGY); }
    public double getX() { return tank.real(X); }
    public double getY() { return tank.real(Y); }
    public double getVelocity() { return tank.real(VELOCITY); }
    public double getBodyHeading() { return tank.real(HEADING); }
    public double getGunHeading() { return tank.real(GUN_HEADING); }
    public double getRadarHeading() { return tank.real(RADAR_HEADING); }
    public double getGunHeat() { return tank.real(GUN_HEAT); }
    public double getDistanceRemaining() { return tank.real(DISTANCE_REMAINING); }
    public double getBodyTurnRemaining() { return tank.real(TURN_REMAINING); }
    public double getGunTurnRemaining() { return tank.real(GUN_TURN_REMAINING); }
    public double getRadarTurnRemaining() { return tank.real(RADAR_TURN_REMAINING); }
    public boolean isAdjustGunForBodyTurn() { return tank.flag(GUN_FOR_BODY); }
    public boolean isAdjustRadarForBodyTurn() { return tank.flag(RADAR_FOR_BODY); }
    public boolean isAdjustRadarForGunTurn() { return tank.flag(RADAR_FOR_GUN); }

    /** Whether the order was a number, and so has been written. The engine keeps it within its limits. */
    private boolean order(int at, double value) {
        if (!Double.isNaN(value)) tank.mailbox.putDouble(at, value);
        return !Double.isNaN(value);
    }

    private boolean orderUnlessDisabled(int at, double value) { return getEnergy() == 0 ? !Double.isNaN(value) : order(at, value); }

    public void setMove(double distance) { if (!orderUnlessDisabled(DISTANCE_REMAINING, distance)) python.setMove(distance); }
    public void setTurnBody(double radians) { if (!orderUnlessDisabled(TURN_REMAINING, radians)) python.setTurnBody(radians); }
    public void setTurnGun(double radians) { if (!order(GUN_TURN_REMAINING, radians)) python.setTurnGun(radians); }
    public void setTurnRadar(double radians) { if (!order(RADAR_TURN_REMAINING, radians)) python.setTurnRadar(radians); }
    public void setMaxVelocity(double velocity) { if (!order(MAX_VELOCITY, velocity)) python.setMaxVelocity(velocity); }
    public void setMaxTurnRate(double radians) { if (!order(MAX_TURN_RATE, radians)) python.setMaxTurnRate(radians); }
    public void setAdjustGunForBodyTurn(boolean independent) { tank.setFlag(GUN_FOR_BODY, independent); }
    public void setStop(boolean overwrite) { python.setStop(overwrite); }
    public void setResume() { python.setResume(); }

    public Bullet setFire(double power) {
        if (!Double.isNaN(power) && (getGunHeat() > 0 || getEnergy() == 0)) return null;
        tank.noteEndedBullets();
        // Fire assist goes by the last event that was taken.
        boolean fired = this instanceof IAdvancedRobotPeer ? python.setFire(power) : turns.handedOver().setAssistedFire(power);
        return fired ? tank.newBullet() : null;
    }

    private boolean changes(String setting, Object value) { return !value.equals(settings.put(setting, value)); }

    public void setAdjustRadarForBodyTurn(boolean independent) {
        if (changes("radar for body", independent)) python.setAdjustRadarForBodyTurn(independent);
    }
    public void setAdjustRadarForGunTurn(boolean independent) {
        if (changes("radar for gun", independent)) python.setAdjustRadarForGunTurn(independent);
    }

    private void setColor(String part, Color color) {
        if (color != null && changes(part, color.getRGB())) python.setColor(part, color.getRGB());
    }
    public void setBodyColor(Color color) { setColor("body", color); }
    public void setGunColor(Color color) { setColor("gun", color); }
    public void setRadarColor(Color color) { setColor("radar", color); }
    public void setBulletColor(Color color) { setColor("bullet", color); }
    public void setScanColor(Color color) { setColor("scan", color); }
    public void setDebugProperty(String key, String value) { python.setDebugProperty(key, value); }

    public void execute() { turns.execute(); }
    public void rescan() { turns.rescan(); }
    public void move(double distance) {
        turns.checkThread();
        setMove(distance);
        turns.executeUntil(MOVE_DONE, DISTANCE_REMAINING);
    }
    public void turnBody(double radians) {
        turns.checkThread();
        setTurnBody(radians);
        turns.executeUntil(TURN_DONE, TURN_REMAINING);
    }
    public void turnGun(double radians) {
        turns.checkThread();
        setTurnGun(radians);
        turns.executeUntil(GUN_TURN_DONE, GUN_TURN_REMAINING);
    }
    public void turnRadar(double radians) {
        turns.checkThread();
        setTurnRadar(radians);
        turns.executeUntil(RADAR_TURN_DONE, RADAR_TURN_REMAINING);
    }
    public Bullet fire(double power) {
        turns.checkThread();
        Bullet bullet = setFire(power);
        turns.execute();
        return bullet;
    }
    public void stop(boolean overwrite) {
        turns.checkThread();
        setStop(overwrite);
        turns.execute();
    }
    public void resume() {
        turns.checkThread();
        setResume();
        turns.execute();
    }
    public void turnAndMove(double distance, double radians) {
        turns.checkThread();
        turns.handedOver().turnAndMove(distance, radians);
    }
    public void waitFor(Condition condition) {
        turns.checkThread();
        given(condition);
        turns.handedOver().waitFor(new BooleanSupplier() {
            public boolean getAsBoolean() {
                try {
                    return condition.test();
                } finally {
                    turns.handedOver();
                }
            }
        });
    }

    private static Condition given(Condition condition) {
        return Objects.requireNonNull(condition, "A condition cannot be null.");
    }
    public void addCustomEvent(Condition condition) { turns.conditions.add(given(condition)); }
    public void removeCustomEvent(Condition condition) { turns.conditions.remove(given(condition)); }
    public void setInterruptible(boolean interruptible) { turns.handedOver().setInterruptible(interruptible); }
    public void setEventPriority(String name, int priority) { turns.handedOver().setEventPriority(name, priority); }
    public int getEventPriority(String name) { return python.getEventPriority(name); }

    public void clearAllEvents() {
        if (turns.isIdle()) turns.dropWaitingEvents();
        else turns.handedOver().clearAllEvents();
    }

    @SuppressWarnings("unchecked")
    private <E extends Event> List<E> waiting(Class<E> kind) {
        return turns.isIdle() ? turns.waitingEvents(kind) : (List<E>) turns.handedOver().getEvents(kind.getSimpleName());
    }
    public List<Event> getAllEvents() { return waiting(Event.class); }
    public List<StatusEvent> getStatusEvents() { return waiting(StatusEvent.class); }
    public List<ScannedRobotEvent> getScannedRobotEvents() { return waiting(ScannedRobotEvent.class); }
    public List<HitByBulletEvent> getHitByBulletEvents() { return waiting(HitByBulletEvent.class); }
    public List<HitWallEvent> getHitWallEvents() { return waiting(HitWallEvent.class); }
    public List<HitRobotEvent> getHitRobotEvents() { return waiting(HitRobotEvent.class); }
    public List<BulletHitEvent> getBulletHitEvents() { return waiting(BulletHitEvent.class); }
    public List<BulletHitBulletEvent> getBulletHitBulletEvents() { return waiting(BulletHitBulletEvent.class); }
    public List<BulletMissedEvent> getBulletMissedEvents() { return waiting(BulletMissedEvent.class); }
    public List<RobotDeathEvent> getRobotDeathEvents() { return waiting(RobotDeathEvent.class); }
    public List<MessageEvent> getMessageEvents() { return waiting(MessageEvent.class); }

    public File getDataDirectory() { return files().getDataDirectory(); }
    public File getDataFile(String name) { return files().getDataFile(name); }
    public long getDataQuotaAvailable() { return files().getDataQuotaAvailable(); }
    private Python files() {
        GatheringFile.writeOut();
        return python;
    }
    public String[] getTeammates() { return python.getTeammates(); }
    public boolean isTeammate(String name) {
        if (!teammates.containsKey(name)) teammates.put(name, python.isTeammate(name));
        return teammates.get(name);
    }
    public void broadcastMessage(Serializable message) throws IOException { python.sendMessage(null, message); }
    public void sendMessage(String name, Serializable message) throws IOException { python.sendMessage(name, message); }
}
