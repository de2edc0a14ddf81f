package tankyard;

import java.awt.Graphics2D;
import java.io.*;
import java.lang.instrument.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import net.sf.robocode.core.ContainerBase;
import net.sf.robocode.peer.IRobotStatics;
import net.sf.robocode.security.*;
import robocode.*;
import robocode.robotinterfaces.*;
import robocode.robotinterfaces.peer.IBasicRobotPeer;

/** Holds the robot, and is the little that Robocode's API asks of a game. A call returns what the robot threw. */
public final class Bridge extends ContainerBase implements IThreadManagerBase, IRobotStatics {
    private static Instrumentation instrumentation;
    private IBasicRobot robot;

    /** This jar is also the JVM's agent, which is what may redefine a class. */
    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void redefine(Class<?> loaded, byte[] code) throws ClassNotFoundException, UnmodifiableClassException {
        instrumentation.redefineClasses(new ClassDefinition(loaded, code));
    }

    /**
     * A thread's identity hashes, which order a HashSet of plain objects, are a fixed sequence. Starting up uses some
     * dozens more or fewer from one setting to another, so this skips to a place that is marked by its rare low bits.
     */
    public static void alignIdentityHashes() {
        for (int i = 0; i < 1 << 20 && (new Object().hashCode() & 0xFFFF) != 0; i++) {}
    }

    public Throwable make(Class<?> robotClass, IBasicRobotPeer peer) {
        try {
            robot = (IBasicRobot) robotClass.getConstructor().newInstance();
            robot.setOut(System.out);
            robot.setPeer(peer);
            return null;
        } catch (InvocationTargetException wrapped) {
            return wrapped.getCause();
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    public Throwable run() {
        try {
            Runnable main = robot.getRobotRunnable();
            if (main != null) main.run();
            return null;
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    public Throwable deliver(Event event, long time, int priority) {
        try {
            HiddenAccess.dispatch(stamp(event, time, priority), robot, this, null);
            return null;
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    /** The commonest event by far, in one call from Python. */
    public Throwable deliverScan(
        String name, double energy, double bearing, double distance, double heading, double velocity, boolean isSentry,
        long time, int priority
    ) {
        return deliver(new ScannedRobotEvent(name, energy, bearing, distance, heading, velocity, isSentry), time, priority);
    }

    public Throwable paint(Graphics2D graphics) {
        try {
            HiddenAccess.dispatch(new PaintEvent(), robot, this, graphics);
            return null;
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    public static Event stamp(Event event, long time, int priority) {
        if (!HiddenAccess.isCriticalEvent(event)) HiddenAccess.setEventPriority(event, priority);
        HiddenAccess.setEventTime(event, time);
        return event;
    }

    public static PrintStream console(Consumer<String> sink) {
        return new PrintStream(new ByteArrayOutputStream() {
            @Override public synchronized void flush() {
                String text = toString(StandardCharsets.UTF_8);
                reset();
                if (!text.isEmpty()) sink.accept(text);
            }
        }, true, StandardCharsets.UTF_8);
    }

    public static Object readMessage(byte[] data, ClassLoader robots) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(new ByteArrayInputStream(data)) {
            @Override protected Class<?> resolveClass(ObjectStreamClass named) throws ClassNotFoundException {
                return Class.forName(named.getName(), false, robots);
            }
        }.readObject();
    }

    protected <T> T getBaseComponent(Class<T> kind) { return kind.isInstance(this) ? kind.cast(this) : null; }
    public boolean isSafeThread() { return true; }
    public FileOutputStream createRobotFileStream(String name, boolean append) throws IOException {
        return new FileOutputStream(name, append);
    }
    public boolean isInteractiveRobot() { return robot instanceof IInteractiveRobot; }
    public boolean isPaintRobot() { return robot instanceof IPaintRobot; }
    public boolean isAdvancedRobot() { return robot instanceof IAdvancedRobot; }
    public boolean isTeamRobot() { return robot instanceof ITeamRobot; }
}
