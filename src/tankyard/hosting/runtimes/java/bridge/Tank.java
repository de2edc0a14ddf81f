package tankyard;

import static tankyard.Protocol.*;

import java.nio.ByteBuffer;
import java.util.*;
import net.sf.robocode.security.HiddenAccess;
import robocode.*;

/** The mailbox's status, events and shots as Robocode's objects, through one battle. */
public final class Tank {
    final ByteBuffer mailbox;
    final int rounds;
    private final int eventsAt, own;
    private final String[] names;
    private final boolean[] sentries;
    private final LiveBullet[] inSlot;
    private final List<LiveBullet> fired = new ArrayList<>(), flying = new ArrayList<>();
    private final List<Event> events = new ArrayList<>();
    private int lastBulletId;

    public Tank(ByteBuffer mailbox, int eventsAt, int shotCount, String[] names, boolean[] sentries, int own, int rounds) {
        this.mailbox = mailbox;
        this.eventsAt = eventsAt;
        this.inSlot = new LiveBullet[shotCount];
        this.names = names;
        this.sentries = sentries;
        this.own = own;
        this.rounds = rounds;
    }

    double real(int at) { return mailbox.getDouble(at); }
    int whole(int at) { return (int) mailbox.getLong(at); }
    boolean flag(int at) { return mailbox.get(at) != 0; }
    void setFlag(int at, boolean value) { mailbox.put(at, (byte) (value ? 1 : 0)); }
    long time() { return mailbox.getLong(TIME); }
    String ownName() { return names[own]; }

    String nameAt(int at) {
        int tank = whole(at);
        return tank < 0 ? null : names[tank];
    }

    RobotStatus status() {
        return HiddenAccess.createStatus(
            real(ENERGY), real(X), real(Y), real(HEADING), real(GUN_HEADING), real(RADAR_HEADING), real(VELOCITY),
            real(TURN_REMAINING), real(RADAR_TURN_REMAINING), real(GUN_TURN_REMAINING), real(DISTANCE_REMAINING),
            real(GUN_HEAT), whole(OTHERS), whole(SENTRIES), whole(ROUND), rounds, time()
        );
    }

    int kindAt(int place) { return whole(eventsAt + place * Posted.SIZE + Posted.KIND); }
    int priorityAt(int place) { return priorityOf(kindAt(place)); }

    int priorityOf(int kind) {
        return (int) (mailbox.getLong(PRIORITIES) >>> PRIORITY_BITS * kind) & (1 << PRIORITY_BITS) - 1;
    }

    void startTick() { events.clear(); }

    /** The same object throughout the tick. */
    Event event(int place) {
        while (events.size() <= place) events.add(null);
        if (events.get(place) == null) events.set(place, newEvent(place));
        return events.get(place);
    }

    private Event newEvent(int place) {
        int at = eventsAt + place * Posted.SIZE, kind = whole(at + Posted.KIND);
        String other = nameAt(at + Posted.OTHER);
        double bearing = real(at + Posted.BEARING), energy = real(at + Posted.ENERGY), heading = real(at + Posted.HEADING);
        if (kind == Kind.SCANNED_ROBOT) {
            double distance = real(at + Posted.DISTANCE), velocity = real(at + Posted.VELOCITY);
            boolean isSentry = sentries[whole(at + Posted.OTHER)];
            return new ScannedRobotEvent(other, energy, bearing, distance, heading, velocity, isSentry);
        }
        if (kind == Kind.HIT_WALL) return new HitWallEvent(bearing);
        if (kind == Kind.HIT_ROBOT) return new HitRobotEvent(other, bearing, energy, flag(at + Posted.AT_FAULT));
        if (kind == Kind.ROBOT_DEATH) return new RobotDeathEvent(other);
        double power = real(at + Posted.POWER);
        if (kind == Kind.HIT_BY_BULLET) {
            double x = real(at + Posted.X), y = real(at + Posted.Y);
            return new HitByBulletEvent(bearing, spentBullet(heading, x, y, power, other, nameAt(at + Posted.TANK)));
        }
        Bullet bullet = inSlot[whole(at + Posted.TAG)];
        if (kind == Kind.BULLET_HIT) return new BulletHitEvent(other, energy, bullet);
        if (kind == Kind.BULLET_MISSED) return new BulletMissedEvent(bullet);
        double x = real(at + Posted.OTHER_X), y = real(at + Posted.OTHER_Y);
        return new BulletHitBulletEvent(bullet, spentBullet(heading, x, y, power, other, null));
    }

    /** Another robot's, which an event tells of. */
    public Bullet spentBullet(double heading, double x, double y, double power, String owner, String victim) {
        return new LiveBullet(heading, x, y, power, owner, victim, ++lastBulletId, null, 0);
    }

    /** By its place among this round's shots. */
    public Bullet firedBullet(int place) { return fired.get(place); }

    /** Before a shot, which may take the slot of a bullet that has ended. */
    void noteEndedBullets() {
        for (int i = flying.size() - 1; i >= 0; i--) if (!flying.get(i).isActive()) flying.remove(i);
    }

    /** The shot that has just been ordered. */
    Bullet newBullet() {
        int slot = whole(FIRE_TAG), at = Shot.FIRST_AT + slot * Shot.SIZE;
        double heading = real(at + Shot.HEADING), x = real(at + Shot.X), y = real(at + Shot.Y);
        if (inSlot[slot] != null) inSlot[slot].retire();
        inSlot[slot] = new LiveBullet(heading, x, y, real(at + Shot.POWER), ownName(), null, ++lastBulletId, this, at);
        fired.add(inSlot[slot]);
        flying.add(inSlot[slot]);
        return inSlot[slot];
    }

    void startRound() {
        noteEndedBullets();
        for (LiveBullet bullet : flying) bullet.retire();
        flying.clear();
        fired.clear();
    }
}
