package club;

import java.io.IOException;
import java.util.*;
import robocode.*;

/** Notes where it has met names, and every String object that stood for one. */
public class Namer extends TeamRobot {
    private static final Set<String> OBJECTS = Collections.newSetFromMap(new IdentityHashMap<>());
    private static final Set<String> PLACES = new TreeSet<>();

    private static void note(String place, String... names) {
        PLACES.add(place);
        for (String name : names) if (name != null) OBJECTS.add(name);
    }

    public void run() {
        note("own", getName());
        note("teammates", getTeammates());
        try { broadcastMessage(1); } catch (IOException e) { throw new IllegalStateException(e); }
        for (Bullet shot = null; true; shot = fireBullet(3)) {
            if (shot != null) note("bullet", shot.getName(), shot.getVictim());
            setAhead(5);
            setTurnRadarRight(45);
        }
    }

    public void onStatus(StatusEvent e) { for (ScannedRobotEvent s : getScannedRobotEvents()) note("list", s.getName()); }
    public void onScannedRobot(ScannedRobotEvent e) { note("scan", e.getName()); }
    public void onHitRobot(HitRobotEvent e) { note("ram", e.getName()); }
    public void onHitByBullet(HitByBulletEvent e) { note("shot", e.getName(), e.getBullet().getVictim()); }
    public void onBulletHit(BulletHitEvent e) { note("hit", e.getName(), e.getBullet().getName(), e.getBullet().getVictim()); }
    public void onRobotDeath(RobotDeathEvent e) { note("death", e.getName()); }
    public void onMessageReceived(MessageEvent e) { note("message", e.getSender()); }
    public void onBattleEnded(BattleEndedEvent e) { out.println(PLACES + "\n" + OBJECTS.size()); }
}
