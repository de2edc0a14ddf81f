package tankyard;

import java.util.*;
import robocode.*;

/** The robot's custom events in one round. Many robots add one for each wave, and it never holds. */
final class Conditions {
    private static final class Added {
        final Condition condition;
        final int priority;

        Added(Condition condition, int priority) {
            this.condition = condition;
            this.priority = priority;
        }
    }

    static final class Held {
        final CustomEvent event;
        final int priority;

        Held(Added added) {
            event = new CustomEvent(added.condition);
            priority = added.priority;
        }
    }

    private final Python python;
    private final List<Added> added;
    /** The priority that Python gave for each that was asked for. */
    private final Map<Integer, Integer> accepted = new HashMap<>();

    Conditions(Python python) { this(python, List.of()); }

    private Conditions(Python python, List<Added> added) {
        this.python = python;
        this.added = new ArrayList<>(added);
    }

    Conditions copy() { return new Conditions(python, added); }
    boolean isEmpty() { return added.isEmpty(); }

    void add(Condition condition) {
        Integer priority = accepted.get(condition.getPriority());
        if (priority == null) accepted.put(condition.getPriority(), priority = python.acceptCondition(condition.getPriority()));
        added.add(new Added(condition, priority));
    }

    void remove(Condition condition) {
        for (int i = 0; i < added.size(); i++) {
            if (added.get(i).condition.equals(condition)) {
                added.remove(i);
                return;
            }
        }
    }

    /** Returns whether any holds. One that is added or removed meanwhile makes no difference until the next tick. */
    boolean test(Turns turns) {
        boolean anyHolds = false;
        for (Object entry : added.toArray()) {
            Added each = (Added) entry;
            try {
                if (!each.condition.test()) continue;
                anyHolds = true;
                turns.queue(new Held(each));
            } catch (Throwable thrown) {
                python.report(thrown);
            }
        }
        return anyHolds;
    }
}
