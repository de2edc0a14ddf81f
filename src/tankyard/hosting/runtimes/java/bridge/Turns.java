package tankyard;

import static tankyard.Protocol.*;

import java.nio.ByteBuffer;
import java.util.*;
import robocode.*;
import robocode.exception.*;

/**
 * Plays ordinary ticks while Python's event loop is idle: it ends the turn, and delivers the events in the order in which
 * the engine has posted them. As soon as anything would have to be queued or sorted, it hands the tick over to that
 * loop, which keeps it until it is idle again. See shared_loop.py.
 */
public final class Turns {
    private static final int ONE_TICK = -1;
    public final Error interruption = new EventInterruptedException(0);
    final Tank tank;
    final Python python;
    Conditions conditions;
    private final Bridge bridge;
    private final HandOver handOver;
    private final ByteBuffer progress;
    private final boolean handlesStatus;
    private final Thread thread = Thread.currentThread();

    /** The priority of the running handler, and of the one that a scan has made interruptible. */
    private int running, interruptible;
    private boolean hasTick, inCondition;
    /** What is waiting of a tick that Python has not seen: the status, custom events, and those posted from `taken` on. */
    private RobotStatus status, handedStatus;
    private final List<Conditions.Held> held = new ArrayList<>(), handedHeld = new ArrayList<>();
    private int taken, count;

    public Turns(Bridge bridge, Tank tank, HandOver handOver, Python python, ByteBuffer progress, boolean handlesStatus) {
        this.bridge = bridge;
        this.tank = tank;
        this.handOver = handOver;
        this.python = python;
        this.progress = progress;
        this.handlesStatus = handlesStatus;
    }

    void startRound() {
        conditions = new Conditions(python);
        running = interruptible = NO_HANDLER;
        tank.startRound();
    }

    /** Of all that is the robot's own. */
    void letGo() {
        conditions = null;
        held.clear();
        handedHeld.clear();
    }

    boolean isIdle() { return progress.get(Progress.IS_IDLE) != 0; }
    private boolean hasWaitingEvents() { return status != null || !held.isEmpty() || taken < count; }

    void dropWaitingEvents() {
        count = taken;
        status = null;
        held.clear();
    }

    /** A `Vector`, which the oldest robots take it for. */
    <E extends Event> List<E> waitingEvents(Class<E> kind) {
        List<Event> events = new ArrayList<>();
        if (status != null) events.add(Bridge.stamp(new StatusEvent(status), tank.time(), STATUS_PRIORITY));
        for (int place = taken; place < count; place++) {
            events.add(Bridge.stamp(tank.event(place), tank.time(), tank.priorityAt(place)));
        }
        int at = inCondition ? events.size() : 0;  // nothing is sorted until all conditions have been tested
        for (Conditions.Held each : held) events.add(at++, Bridge.stamp(each.event, tank.time(), each.priority));
        List<E> found = new Vector<>();
        for (Event event : events) if (kind.isInstance(event)) found.add(kind.cast(event));
        return found;
    }

    /** It can wait here only if it needs no sorting in, as with the default priorities. */
    void queue(Conditions.Held custom) {
        boolean followsTheHeld = held.isEmpty() || custom.priority <= held.get(held.size() - 1).priority;
        boolean leadsThePosted = taken == count || custom.priority > tank.priorityAt(taken);
        if (isIdle() && followsTheHeld && leadsThePosted) held.add(custom);
        else handedOver().conditionHolds(custom.event, custom.priority);
    }

    /** Python, which will first take up what is noted here. */
    Python handedOver() {
        GatheringFile.writeOut();
        progress.put(Progress.IS_IDLE, (byte) 0);
        progress.putLong(Progress.RUNNING, running).putLong(Progress.INTERRUPTIBLE, interruptible);
        progress.put(Progress.HAS_TICK, (byte) (hasTick ? 1 : 0)).put(Progress.IN_CONDITION, (byte) (inCondition ? 1 : 0));
        progress.putLong(Progress.TAKEN, taken).putLong(Progress.COUNT, count);
        progress.put(Progress.HAS_STATUS, (byte) (status != null ? 1 : 0));
        progress.putLong(Progress.HELD, held.size());
        handedStatus = status;
        handedHeld.clear();
        handedHeld.addAll(held);
        interruptible = NO_HANDLER;
        forgetTick();
        return python;
    }

    public RobotStatus handedStatus() { return handedStatus; }
    public CustomEvent handedCustomEvent(int place) { return handedHeld.get(place).event; }
    public int handedPriority(int place) { return handedHeld.get(place).priority; }

    private void forgetTick() {
        hasTick = false;
        taken = 0;
        dropWaitingEvents();
    }

    void checkThread() {
        if (Thread.currentThread() != thread) throw new RobotException("Only the robot's own thread can take a turn.");
    }

    private boolean canEndTurn() {
        checkThread();
        return isIdle() && !inCondition && !hasWaitingEvents() && running < STATUS_PRIORITY;
    }

    void execute() {
        if (canEndTurn()) playTick();
        else handedOver().execute(ONE_TICK);
    }

    /** At least one tick, and until a remainder is 0. */
    void executeUntil(int done, int remainderAt) {
        do {
            if (canEndTurn()) playTickThatMatters(done);
            else handedOver().execute(remainderAt);
        } while (tank.real(remainderAt) != 0);
    }

    /** After `run` has returned. */
    void executeUntilDead() {
        do {
            if (canEndTurn()) playTickThatMatters(NEVER);
            else handedOver().execute(ONE_TICK);
        } while (tank.flag(ALIVE));
    }

    void rescan() {
        if (!canEndTurn()) {
            handedOver().rescan();
            return;
        }
        boolean restartsHandler = running == tank.priorityOf(Kind.SCANNED_ROBOT);
        if (restartsHandler) interruptible = running;
        tank.setFlag(SCAN_ORDERED, true);
        playTick();
        if (restartsHandler && interruptible == running) interruptible = NO_HANDLER;
        else if (restartsHandler) handedOver().setInterruptible(false);
    }

    private void playTickThatMatters(int wakeWhen) {
        if (!handlesStatus && conditions.isEmpty()) {
            long kinds = running == NO_HANDLER ? progress.getLong(Progress.HANDLED_KINDS) : -1;
            tank.mailbox.putLong(WAKE_WHEN, wakeWhen).putLong(WAKE_ON, kinds);
        }
        playTick();
    }

    private void playTick() {
        GatheringFile.writeOut();
        forgetTick();
        if (!handOver.endTurn()) python.endTurn();  // which finds the same, and ends the process
        if (tank.whole(CALL) != TICK || !tank.flag(IN_ORDER)) {
            handedOver().takeInTick();
            return;
        }
        hasTick = true;
        count = tank.whole(EVENT_COUNT);
        tank.startTick();
        if (handlesStatus || !conditions.isEmpty()) status = tank.status();
        if (!conditions.isEmpty()) {
            inCondition = true;
            try {
                conditions.test(this);
            } finally {
                inCondition = false;
            }
            if (!isIdle()) {
                handedOver().finishTick();
                return;
            }
        }
        deliverWaiting();
    }

    private void deliverWaiting() {
        while (hasWaitingEvents()) {
            int priority = status != null ? STATUS_PRIORITY : held.isEmpty() ? tank.priorityAt(taken) : held.get(0).priority;
            if (priority == running && priority == interruptible) {
                interruptible = NO_HANDLER;
                throw interruption;
            }
            if (priority <= running) return;
            Event event = takeEvent();
            if (event == null) continue;
            Throwable thrown = callHandler(event, tank.time(), priority);
            if (!canGoOnAfter(thrown)) {
                handedOver().finishHandler(priority, thrown);
                return;
            }
        }
    }

    /** Null for one that has no handler. */
    private Event takeEvent() {
        if (status != null) {
            Event event = handlesStatus ? new StatusEvent(status) : null;
            status = null;
            return event;
        }
        if (!held.isEmpty()) return held.remove(0).event;
        int place = taken++;
        return (progress.getLong(Progress.HANDLED_KINDS) >> tank.kindAt(place) & 1) != 0 ? tank.event(place) : null;
    }

    private boolean canGoOnAfter(Throwable thrown) { return isIdle() && (thrown == null || thrown == interruption); }

    private Throwable callHandler(Event event, long time, int priority) {
        int outer = running;
        running = priority;
        try {
            return bridge.dispatch(Bridge.stamp(event, time, priority), null);
        } finally {
            running = outer;
        }
    }

    /** For Python's loop. It returns what was thrown, and hands over what the handler's own turns have left waiting. */
    public Throwable deliver(Event event, long time, int priority) {
        Throwable thrown = callHandler(event, time, priority);
        if (canGoOnAfter(thrown)) {
            try {
                thrown = null;
                deliverWaiting();
            } catch (Throwable later) {
                thrown = later;
            }
        }
        handedOver();
        return thrown;
    }

    /** The commonest event by far, in one call from Python. */
    public Throwable deliverScan(
        String name, double energy, double bearing, double distance, double heading, double velocity, boolean isSentry,
        long time, int priority
    ) {
        return deliver(new ScannedRobotEvent(name, energy, bearing, distance, heading, velocity, isSentry), time, priority);
    }

    /** For Python's loop. Returns whether any holds. */
    public boolean testConditions() { return conditions.test(this); }
}
