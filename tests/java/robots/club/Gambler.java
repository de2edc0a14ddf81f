package club;

import java.awt.Graphics2D;
import java.util.*;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import robocode.*;
import robocode.util.Utils;

/** Prints a line for each way of drawing a random number without a seed. */
public class Gambler extends AdvancedRobot {
    private static final Random SHARED = new Random();
    private final long early = new Random().nextLong();

    public void run() {
        out.println("static " + SHARED.nextLong() + "\nfield " + early);
        for (int i = 0; i < 3; i++) execute();
        draws().forEach(out::println);
        Thread helper = new Thread(() -> out.println("thread " + ThreadLocalRandom.current().nextLong()));
        helper.start();
        try { helper.join(); } catch (InterruptedException e) { throw new IllegalStateException(e); }
        out.println("given " + new Random(1).nextInt() + "\nidentity " + new Object().hashCode());
    }

    private static List<String> draws() {
        List<Integer> cards = new ArrayList<>();
        for (int i = 0; i < 20; i++) cards.add(i);
        Collections.shuffle(cards);
        Supplier<Random> maker = Random::new;
        return List.of(
            "new " + new Random().nextLong(), "subclass " + new Random() {}.nextLong(), "made " + maker.get().nextLong(),
            "local " + ThreadLocalRandom.current().nextLong(), "split " + new SplittableRandom().nextLong(),
            "math " + Math.random(), "strict " + StrictMath.random(), "gauss " + Utils.getRandom().nextGaussian(),
            "shuffle " + cards
        );
    }

    public void onPaint(Graphics2D graphics) { draws(); }
}
