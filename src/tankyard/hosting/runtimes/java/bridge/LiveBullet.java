package tankyard;

import net.sf.robocode.security.HiddenAccess;
import robocode.Bullet;
import tankyard.Protocol.Shot;

/** A bullet that is brought up to date from its `Shot` when it is read, as most never are. */
public final class LiveBullet extends Bullet {
    private static final long serialVersionUID = 1L;
    private final transient Tank tank;
    private final transient int at;

    /** Without a tank, it has ended already. */
    LiveBullet(double heading, double x, double y, double power, String owner, String victim, int id, Tank tank, int at) {
        super(heading, x, y, power, owner, victim, tank != null, id);
        this.tank = tank;
        this.at = at;
    }

    private void refresh() {
        if (tank == null || !super.isActive()) return;
        String victim = tank.nameAt(at + Shot.VICTIM);
        HiddenAccess.update(this, tank.real(at + Shot.X), tank.real(at + Shot.Y), victim, tank.flag(at + Shot.ACTIVE));
    }

    void retire() { HiddenAccess.update(this, super.getX(), super.getY(), super.getVictim(), false); }
    private Object writeReplace() { refresh(); return this; }
    @Override public double getX() { refresh(); return super.getX(); }
    @Override public double getY() { refresh(); return super.getY(); }
    @Override public String getVictim() { refresh(); return super.getVictim(); }
    @Override public boolean isActive() { refresh(); return super.isActive(); }
}
