package club;

import java.io.*;
import robocode.*;
import robocode.util.Utils;

/** Statics, random numbers, data files, bullets and the end of the battle. */
public class Keeper extends AdvancedRobot {
    private static int rounds;
    private Bullet shot;

    public void run() {
        out.println("round " + ++rounds + " of " + getNumRounds() + " as " + getName() + " in Zürich");
        System.err.println("dice " + Math.random() + " " + Utils.getRandom().nextInt());
        try (BufferedReader file = new BufferedReader(new FileReader(getDataFile("notes.txt")))) {
            out.println("notes " + file.readLine());
        } catch (IOException e) {
            out.println("no notes");
        }
        waitFor(new Condition() { public boolean test() { return getGunHeat() == 0; } });
        shot = fireBullet(3);
        execute();
        out.println("flown " + (shot.getY() - getY()) + " " + shot.isActive() + " " + setFireBullet(1));
        setAhead(Double.NaN);
        while (true) fire(3);
    }

    public void onBulletHit(BulletHitEvent e) {
        if (e.getBullet().equals(shot)) out.println("hit " + shot.getVictim() + " " + shot.isActive());
    }

    public void onBattleEnded(BattleEndedEvent e) {
        out.println("firsts " + e.getResults().getFirsts());
        try (Writer file = new RobocodeFileWriter(getDataFile("notes.txt"))) {
            file.write("written");
        } catch (IOException failure) {
            throw new RuntimeException(failure);
        }
    }
}
