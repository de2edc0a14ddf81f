package tankyard;

import java.io.*;
import java.util.List;
import java.util.function.BooleanSupplier;
import robocode.*;

/** What Java leaves to Python: see peer.py. A robot's own objects stay out of it, as JPype never lets go of a class. */
public interface Python {
    // Before each of these, Java hands over how far it has got with the tick.
    void execute(int remainderAt);
    void takeInTick();
    void finishTick();
    void finishHandler(int priority, Throwable thrown);
    void conditionHolds(CustomEvent event, int priority);
    void rescan();
    void waitFor(BooleanSupplier condition);
    void turnAndMove(double distance, double radians);
    boolean setAssistedFire(double power);
    void setInterruptible(boolean interruptible);
    void setEventPriority(String name, int priority);
    void clearAllEvents();
    List<?> getEvents(String name);

    void endTurn();
    void report(Throwable thrown);
    int acceptCondition(int priority);
    int getEventPriority(String name);
    void setMove(double distance);
    void setTurnBody(double radians);
    void setTurnGun(double radians);
    void setTurnRadar(double radians);
    boolean setFire(double power);
    void setStop(boolean overwrite);
    void setResume();
    void setMaxVelocity(double velocity);
    void setMaxTurnRate(double radians);
    void setAdjustRadarForBodyTurn(boolean independent);
    void setAdjustRadarForGunTurn(boolean independent);
    void setColor(String part, int rgb);
    void setDebugProperty(String key, String value);
    File getDataDirectory();
    File getDataFile(String name);
    long getDataQuotaAvailable();
    String[] getTeammates();
    boolean isTeammate(String name);
    void sendMessage(String name, Serializable message) throws IOException;
}
