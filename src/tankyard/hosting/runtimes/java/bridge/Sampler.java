package tankyard;

import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** For a profile: looks again and again at where the robot's thread is, while it has its turn. */
final class Sampler extends Thread {
    private static final long INTERVAL_NANOSECONDS = 250_000;
    private static final int MOST_FRAMES = 200;
    private final Thread robot = Thread.currentThread();
    private final ByteBuffer mailbox;
    private final Map<String, Long> nanosecondsIn = new HashMap<>();

    Sampler(ByteBuffer mailbox) {
        super("tankyard's profile");
        this.mailbox = mailbox;
        setDaemon(true);
    }

    /** A sample stands for the thread's CPU time since the last, so waiting for a processor does not count. */
    @Override public void run() {
        ThreadMXBean threads = TurnClock.threads();
        long id = robot.getId(), now = threads.getThreadCpuTime(id);
        while (true) {
            long before = now;
            LockSupport.parkNanos(INTERVAL_NANOSECONDS);
            now = threads.getThreadCpuTime(id);
            if (now > before && mailbox.get(Protocol.Flags.ROBOTS_TURN) != 0) note(robot.getStackTrace(), now - before);
        }
    }

    private void note(StackTraceElement[] frames, long took) {
        if (frames.length == 0) return;  // between rounds
        StringBuilder stack = new StringBuilder();
        for (StackTraceElement frame : Arrays.copyOf(frames, Math.min(frames.length, MOST_FRAMES))) {
            if (frame.getClassName().equals(HandOver.class.getName())) return;  // its turn has ended, or not yet begun
            String method = String.join(".", frame.getClassName(), frame.getMethodName());
            stack.append('\t').append(plain(method)).append('\t').append(plain(Objects.toString(frame.getFileName(), "")));
        }
        synchronized (this) {
            nanosecondsIn.put(stack.toString(), nanosecondsIn.getOrDefault(stack.toString(), 0L) + took);
        }
    }

    private static String plain(String name) { return name.replace('\t', ' ').replace('\n', ' '); }

    /** A line for each stack since the last call: its nanoseconds, and each frame's method and file, between tabs. */
    synchronized String take() {
        StringJoiner lines = new StringJoiner("\n");
        for (String stack : nanosecondsIn.keySet()) lines.add(nanosecondsIn.get(stack).toString().concat(stack));
        nanosecondsIn.clear();
        return lines.toString();
    }
}
