import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import net.sf.robocode.battle.IBattleManagerBase;
import net.sf.robocode.core.ContainerBase;
import robocode.control.events.*;

/**
 * Spares Robocode a stall between rounds. It starts a robot's thread, and only then waits to be told of its first turn.
 * If the robot was quicker, as it mostly is on one core, that wait lasts 300 allowances: 15 s in each round of a melee.
 * So this cuts that wait short, and waits as long itself for any robot that has really not begun. Ticks are untouched.
 */
public class RoundStarter extends BattleAdaptor {
    private static final long ALLOWANCES_TO_START = 300, SHORT_WAIT_NANOSECONDS = 2_000_000;
    private Object battle;
    private long longWaitNanoseconds;

    /** By now the battle has worked out a tick's allowance, and reads its constant only to start rounds. */
    public void onBattleStarted(BattleStartedEvent e) {
        try {
            battle = read(ContainerBase.getComponent(IBattleManagerBase.class), "battle");
            longWaitNanoseconds = ALLOWANCES_TO_START * (long) read(battle, "cpuConstant");
            field(battle, "cpuConstant").setLong(battle, SHORT_WAIT_NANOSECONDS / ALLOWANCES_TO_START);
        } catch (ReflectiveOperationException unknown) {
            battle = null;
            System.err.println("This Robocode may be slow to start rounds: " + unknown);
        }
    }

    public void onRoundStarted(RoundStartedEvent e) {
        if (battle == null) return;
        try {
            for (Object robot : (List<?>) read(battle, "robots")) awaitFirstTurn((AtomicBoolean) read(robot, "isSleeping"));
        } catch (ReflectiveOperationException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    public void onBattleFinished(BattleFinishedEvent e) { battle = null; }

    private void awaitFirstTurn(AtomicBoolean isSleeping) throws InterruptedException {
        synchronized (isSleeping) {
            if (!isSleeping.get()) isSleeping.wait(longWaitNanoseconds / 1_000_000);
        }
    }

    private static Object read(Object owner, String name) throws ReflectiveOperationException {
        return field(owner, name).get(owner);
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
