package tankyard;

import java.util.function.IntConsumer;
import robocode.Bullet;

/** A bullet that is brought up to date when it is read, as most never are. */
public final class LiveBullet extends Bullet {
    private static final long serialVersionUID = 1L;
    private final int id;
    private final transient IntConsumer refresh;

    public LiveBullet(
        double heading, double x, double y, double power, String owner, String victim, boolean active, int id,
        IntConsumer refresh
    ) {
        super(heading, x, y, power, owner, victim, active, id);
        this.id = id;
        this.refresh = refresh;
    }

    private void refresh() { if (refresh != null && super.isActive()) refresh.accept(id); }
    private Object writeReplace() { refresh(); return this; }
    @Override public double getX() { refresh(); return super.getX(); }
    @Override public double getY() { refresh(); return super.getY(); }
    @Override public String getVictim() { refresh(); return super.getVictim(); }
    @Override public boolean isActive() { refresh(); return super.isActive(); }
}
