package tankyard;

import static tankyard.Protocol.Flags.*;

import java.io.*;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;

/** The robot's end of the flag hand-over, as in protocol/handover.py. */
public final class HandOver {
    public interface Channel {
        void wake() throws IOException;
        void sleep() throws IOException;
    }

    private final ByteBuffer mailbox;
    private final Channel channel;
    private final TurnClock clock;
    private long lastTick;

    public HandOver(ByteBuffer mailbox, Channel channel) {
        this.mailbox = mailbox;
        this.channel = channel;
        clock = new TurnClock(mailbox);
    }

    /** The descriptors stay Python's to close. */
    public static Channel pipes(int sleepDescriptor, int wakeDescriptor) throws ReflectiveOperationException {
        InputStream from = new FileInputStream(described(sleepDescriptor));
        OutputStream to = new FileOutputStream(described(wakeDescriptor));
        byte[] stale = new byte[64];
        return new Channel() {
            public void wake() throws IOException { to.write('.'); }
            public void sleep() throws IOException { if (from.read(stale) < 0) throw new EOFException(); }
        };
    }

    private static FileDescriptor described(int number) throws ReflectiveOperationException {
        FileDescriptor descriptor = new FileDescriptor();
        Field field = FileDescriptor.class.getDeclaredField("fd");
        field.setAccessible(true);
        field.setInt(descriptor, number);
        return descriptor;
    }

    /** Returns when it is the robot's turn again, or with false if the engine has gone. */
    boolean endTurn() {
        if (clock.isWanted()) clock.endTurn();
        boolean goesOn = handOver();
        if (clock.isWanted()) clock.beginTurn();
        return goesOn;
    }

    private boolean handOver() {
        long spins = mailbox.getLong(expectsNextTick() ? SPINS : SLEEPERS_SPINS);
        VarHandle.releaseFence();
        set(ROBOTS_TURN, false);
        try {
            if (isSet(ENGINE_ASLEEP)) channel.wake();
            for (; spins > 0; spins--) {
                Thread.yield();
                if (isSet(ROBOTS_TURN)) return true;
            }
            set(ROBOT_ASLEEP, true);
            while (!isSet(ROBOTS_TURN)) channel.sleep();
        } catch (Exception gone) {
            return false;
        }
        set(ROBOT_ASLEEP, false);
        return true;
    }

    /** A robot that waits for an endless turn of its radar is still woken by a scan in nearly every tick. */
    private boolean expectsNextTick() {
        long before = lastTick;
        lastTick = mailbox.getLong(Protocol.TIME);
        return lastTick == before + 1 || mailbox.getLong(Protocol.WAKE_WHEN) == Protocol.NEXT_TICK;
    }

    private void set(int flag, boolean value) {
        mailbox.put(flag, (byte) (value ? 1 : 0));
        VarHandle.fullFence();
    }

    private boolean isSet(int flag) {
        boolean value = mailbox.get(flag) != 0;
        VarHandle.acquireFence();
        return value;
    }
}
