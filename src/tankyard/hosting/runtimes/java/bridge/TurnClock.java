package tankyard;

import static tankyard.Protocol.Timing.*;

import java.lang.management.*;
import java.nio.ByteBuffer;

/** Times the robot's turns, as in protocol/turn_clock.py. */
final class TurnClock {
    private final ByteBuffer mailbox;
    private final ThreadMXBean threads;

    TurnClock(ByteBuffer mailbox) {
        this.mailbox = mailbox;
        threads = mailbox.get(READS_CPU) != 0 ? threads() : null;
    }

    /** The public way first sets up all of the JVM's other beans, which takes as long as many rounds do. */
    static ThreadMXBean threads() {
        try {
            Class<?> helper = Class.forName("sun.management.ManagementFactoryHelper");
            return (ThreadMXBean) helper.getMethod("getThreadMXBean").invoke(null);
        } catch (ReflectiveOperationException anotherJvm) {
            return ManagementFactory.getThreadMXBean();
        }
    }

    boolean isWanted() { return mailbox.get(IS_TIMED) != 0; }

    void endTurn() {
        long took = System.nanoTime() - mailbox.getLong(TURN_BEGAN);
        if (took > CPU_READING_NANOSECONDS && threads != null) {
            long reading = threads.getCurrentThreadCpuTime();
            took = Math.min(took, reading - mailbox.getLong(CPU_READING));
            mailbox.putLong(CPU_READING, reading);
        }
        mailbox.putLong(TURN_NANOSECONDS, took);
    }

    void beginTurn() {
        long now = System.nanoTime();
        if (now > mailbox.getLong(CPU_READING_DUE) && threads != null) {
            mailbox.putLong(CPU_READING, threads.getCurrentThreadCpuTime());
            mailbox.putLong(CPU_READING_DUE, now + CPU_READING_NANOSECONDS);
            now = System.nanoTime();
        }
        mailbox.putLong(TURN_BEGAN, now);
    }
}
