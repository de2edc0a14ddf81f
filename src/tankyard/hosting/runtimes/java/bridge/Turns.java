package tankyard;

import static tankyard.Protocol.*;

import java.nio.ByteBuffer;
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
    /** What is left of a tick that Python has not seen. The events from `taken` to `count` are waiting. */
    private boolean hasTick, inCondition;
    private int taken, count;
    private RobotStatus status, handedStatus;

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

    boolean isIdle() { return progress.get(Progress.IS_IDLE) != 0; }
    boolean hasWaitingEvents() { return status != null || taken < count; }

    void dropWaitingEvents() {
        count = taken;
        status = null;
    }

    /** Python, which will first take up what is noted here. */
    Python handedOver() {
        progress.put(Progress.IS_IDLE, (byte) 0);
        progress.putLong(Progress.RUNNING, running).putLong(Progress.INTERRUPTIBLE, interruptible);
        progress.put(Progress.HAS_TICK, (byte) (hasTick ? 1 : 0)).put(Progress.IN_CONDITION, (byte) (inCondition ? 1 : 0));
        progress.putLong(Progress.TAKEN, taken).putLong(Progress.COUNT, count);
        progress.put(Progress.HAS_STATUS, (byte) (status != null ? 1 : 0));
        handedStatus = status;
        interruptible = NO_HANDLER;
        forgetTick();
        return python;
    }

    public RobotStatus handedStatus() { return handedStatus; }

    private void forgetTick() {
        hasTick = false;
        status = null;
        taken = count = 0;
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
        forgetTick();
        if (!handOver.endTurn()) python.endTurn();  // which finds the same, and ends the process
        if (tank.whole(CALL) != TICK || !tank.flag(IN_ORDER)) {
            handedOver().takeInTick();
            return;
        }
        hasTick = true;
        count = tank.whole(EVENT_COUNT);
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
            Event event = null;
            int priority = STATUS_PRIORITY;
            if (status != null) {
                if (handlesStatus) event = new StatusEvent(status);
                status = null;
            } else {
                int kind = tank.kindOf(taken);
                priority = tank.priorityOf(kind);
                if (priority == running && priority == interruptible) {
                    interruptible = NO_HANDLER;
                    throw interruption;
                }
                if (priority <= running) return;
                if ((progress.getLong(Progress.HANDLED_KINDS) >> kind & 1) != 0) event = tank.event(taken);
                taken++;
            }
            if (event == null) continue;
            Throwable thrown = callHandler(event, tank.time(), priority);
            if (!canGoOnAfter(thrown)) {
                handedOver().finishHandler(priority, thrown);
                return;
            }
        }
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

    /** For Python's loop. */
    public void testConditions() { conditions.test(this); }
}
