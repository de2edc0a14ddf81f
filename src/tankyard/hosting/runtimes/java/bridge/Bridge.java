package tankyard;

import java.awt.Graphics2D;
import java.io.*;
import java.lang.instrument.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.Consumer;
import net.sf.robocode.core.ContainerBase;
import net.sf.robocode.peer.IRobotStatics;
import net.sf.robocode.security.*;
import robocode.*;
import robocode.robotinterfaces.*;

/**
 * Holds a robot's class through one battle, and is the little that Robocode's API asks of a game. A call returns what the
 * robot threw.
 */
public final class Bridge extends ContainerBase implements IThreadManagerBase, IRobotStatics {
    private static final int MOST_LOADERS_LEFT = 8;
    private static final Set<ClassLoader> releasedLoaders = Collections.newSetFromMap(new WeakHashMap<>());
    private static Instrumentation instrumentation;
    private final Set<FileOutputStream> files = Collections.newSetFromMap(new WeakHashMap<>());
    /** The JVM clears it before it gives up for lack of memory, even if the robot hides that. */
    private final Reference<Object> spareMemory = new SoftReference<>(new Object());
    private final int threadsBefore = Thread.activeCount();
    private final Console console;
    private URLClassLoader loader;
    private Class<?> robotClass;
    private IBasicRobot robot;
    private Peer peer;
    private Sampler sampler;

    /** This jar is also the JVM's agent, which is what may redefine a class. */
    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void redefine(Class<?> loaded, byte[] code) throws ClassNotFoundException, UnmodifiableClassException {
        instrumentation.redefineClasses(new ClassDefinition(loaded, code));
    }

    /** `HiddenAccess.init` would do this, but it then starts Robocode's own engine. */
    public static void connectHelpers() throws ReflectiveOperationException {
        connect("eventHelper", Event.class, "createHiddenHelper");
        connect("bulletHelper", Bullet.class, "createHiddenHelper");
        connect("statusHelper", RobotStatus.class, "createHiddenSerializer");
    }

    private static void connect(String helper, Class<?> owner, String maker) throws ReflectiveOperationException {
        Method make = owner.getDeclaredMethod(maker);
        Field field = HiddenAccess.class.getDeclaredField(helper);
        make.setAccessible(true);
        field.setAccessible(true);
        field.set(null, make.invoke(null));
    }

    /**
     * A thread's identity hashes, which order a HashSet of plain objects, are a fixed sequence. Starting up uses some
     * dozens more or fewer from one setting to another, so this skips to a place that is marked by its rare low bits.
     */
    public static void alignIdentityHashes() {
        for (int i = 0; i < 1 << 20 && (new Object().hashCode() & 0xFFFF) != 0; i++) {}
    }

    public Bridge(String jar, String home, Consumer<String> printed) throws MalformedURLException {
        loader = new URLClassLoader(classPath(jar), Bridge.class.getClassLoader());
        Thread.currentThread().setContextClassLoader(loader);
        console = new Console(printed);
        System.setOut(new PrintStream(console, true, StandardCharsets.UTF_8));
        System.setErr(System.out);
        System.setProperty("user.home", home);
        ContainerBase.instance = this;
    }

    /** Returns the names of the public methods that its author wrote, with spaces between them. */
    public String load(String className) throws ReflectiveOperationException {
        robotClass = loader.loadClass(className);
        robotClass.getConstructor();
        StringJoiner names = new StringJoiner(" ");
        for (Method method : robotClass.getMethods()) {
            if (method.getDeclaringClass().getClassLoader() == loader) names.add(method.getName());
        }
        return names.toString();
    }

    public boolean isA(String name) throws ClassNotFoundException { return isA(Class.forName(name)); }
    boolean isA(Class<?> kind) { return kind.isAssignableFrom(robotClass); }

    /** The console's text ends where this buffer does. */
    public void printTo(ByteBuffer mailbox, int textAt) { console.writeTo(mailbox, textAt); }

    public void startSampling(ByteBuffer mailbox) {
        sampler = new Sampler(mailbox);
        sampler.start();
    }

    public String takeSamples() { return sampler == null ? "" : sampler.take(); }

    public Throwable make(Peer given) {
        peer = given;
        peer.settings.clear();
        peer.turns.startRound();
        try {
            robot = (IBasicRobot) robotClass.getConstructor().newInstance();
            robot.setOut(System.out);
            robot.setPeer(peer);
            return null;
        } catch (Throwable thrown) {
            return thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
        }
    }

    public Throwable run() {
        try {
            Runnable main = robot.getRobotRunnable();
            if (main != null) main.run();
            peer.turns.executeUntilDead();
            return null;
        } catch (Throwable thrown) {
            return thrown;
        } finally {
            peer.turns.handedOver();
        }
    }

    Throwable dispatch(Event event, Graphics2D graphics) {
        try {
            HiddenAccess.dispatch(event, robot, this, graphics);
            return null;
        } catch (Throwable thrown) {
            return thrown;
        } finally {
            GatheringFile.writeOut();
        }
    }

    /** Python undoes all else that it did. */
    public Throwable paint() {
        Conditions conditions = peer.turns.conditions;
        peer.turns.conditions = conditions.copy();
        console.isPainting = true;
        Throwable thrown = dispatch(new PaintEvent(), peer.newGraphics());
        console.isPainting = false;
        peer.turns.conditions = conditions;
        peer.settings.clear();
        return thrown;
    }

    /** Lets go of the robot, and returns whether it has left the JVM sound. */
    public boolean release() throws IOException {
        releasedLoaders.add(loader);
        console.writeTo(null, 0);
        for (FileOutputStream file : files) file.close();
        loader.close();
        Thread.currentThread().setContextClassLoader(Bridge.class.getClassLoader());
        if (peer != null) peer.turns.letGo();
        loader = null;
        robotClass = null;
        robot = null;
        peer = null;
        return spareMemory.get() != null && Thread.activeCount() == threadsBefore;
    }

    /** Whether earlier battles' classes have gone, or take next to no room. The compiler may hold some for a moment. */
    public static boolean freeMemory() {
        System.gc();
        Runtime heap = Runtime.getRuntime();
        boolean isNearlyEmpty = heap.totalMemory() - heap.freeMemory() < heap.maxMemory() / 32;
        int left = releasedLoaders.toArray().length;
        return left == 0 || left <= MOST_LOADERS_LEFT && isNearlyEmpty;
    }

    /** Whether the JVM's verifier would accept this code in place of a class of that jar. None of it is run. */
    public static boolean verifies(String jar, byte[] code) throws IOException {
        class Trial extends URLClassLoader {
            Trial() throws MalformedURLException { super(classPath(jar), Bridge.class.getClassLoader()); }
            void link() { defineClass(null, code, 0, code.length).getDeclaredConstructors(); }
        }
        try (Trial trial = new Trial()) {
            trial.link();
            return true;
        } catch (LinkageError | SecurityException refused) {
            return false;
        }
    }

    private static URL[] classPath(String jar) throws MalformedURLException {
        return new URL[] {new File(jar).toURI().toURL()};
    }

    public static Event stamp(Event event, long time, int priority) {
        if (!HiddenAccess.isCriticalEvent(event)) HiddenAccess.setEventPriority(event, priority);
        HiddenAccess.setEventTime(event, time);
        return event;
    }

    public Event messageEvent(String sender, byte[] data) throws IOException, ClassNotFoundException {
        return new MessageEvent(sender, (Serializable) new ObjectInputStream(new ByteArrayInputStream(data)) {
            @Override protected Class<?> resolveClass(ObjectStreamClass named) throws ClassNotFoundException {
                return Class.forName(named.getName(), false, loader);
            }
        }.readObject());
    }

    protected <T> T getBaseComponent(Class<T> kind) { return kind.isInstance(this) ? kind.cast(this) : null; }
    public boolean isSafeThread() { return true; }

    public synchronized FileOutputStream createRobotFileStream(String name, boolean append) throws IOException {
        GatheringFile.writeOut();
        FileOutputStream file = new GatheringFile(name, append);
        files.add(file);
        return file;
    }

    public boolean isInteractiveRobot() { return robot instanceof IInteractiveRobot; }
    public boolean isPaintRobot() { return robot instanceof IPaintRobot; }
    public boolean isAdvancedRobot() { return robot instanceof IAdvancedRobot; }
    public boolean isTeamRobot() { return robot instanceof ITeamRobot; }
}
