package tankyard;

/** The offsets and numbers of Python's records, which it gives as system properties. See protocol_numbers.py. */
final class Protocol {
    static final int X = of("Mailbox.x"), Y = of("Mailbox.y"), VELOCITY = of("Mailbox.velocity"),
        HEADING = of("Mailbox.heading_radians"), GUN_HEADING = of("Mailbox.gun_heading_radians"),
        RADAR_HEADING = of("Mailbox.radar_heading_radians"), ENERGY = of("Mailbox.energy"),
        GUN_HEAT = of("Mailbox.gun_heat"), DISTANCE_REMAINING = of("Mailbox.distance_remaining"),
        TURN_REMAINING = of("Mailbox.turn_remaining_radians"),
        GUN_TURN_REMAINING = of("Mailbox.gun_turn_remaining_radians"),
        RADAR_TURN_REMAINING = of("Mailbox.radar_turn_remaining_radians"), OTHERS = of("Mailbox.others"),
        SENTRIES = of("Mailbox.num_sentries"), TIME = of("Mailbox.time"), ROUND = of("Mailbox.round_num"),
        CALL = of("Mailbox.call"), EVENT_COUNT = of("Mailbox.event_count"), IN_ORDER = of("Mailbox.in_order"),
        PRIORITIES = of("Mailbox.priorities"), ALIVE = of("Mailbox.alive"), PAINTING = of("Mailbox.painting"),
        MAX_VELOCITY = of("Mailbox.max_velocity"), MAX_TURN_RATE = of("Mailbox.max_turn_rate_radians"),
        FIRE_TAG = of("Mailbox.fire_tag"), SCAN_ORDERED = of("Mailbox.scan_ordered"),
        GUN_FOR_BODY = of("Mailbox.adjust_gun_for_body"), RADAR_FOR_BODY = of("Mailbox.adjust_radar_for_body"),
        RADAR_FOR_GUN = of("Mailbox.adjust_radar_for_gun"), WAKE_WHEN = of("Mailbox.wake_when"),
        WAKE_ON = of("Mailbox.wake_on"), CONSOLE_SIZE = of("Mailbox.console_size");

    static final int TICK = of("TICK"), NEXT_TICK = of("NEXT_TICK"), MOVE_DONE = of("MOVE_DONE"),
        TURN_DONE = of("TURN_DONE"), GUN_TURN_DONE = of("GUN_TURN_DONE"), RADAR_TURN_DONE = of("RADAR_TURN_DONE"),
        NEVER = of("NEVER"), NO_HANDLER = of("NO_HANDLER"), STATUS_PRIORITY = of("STATUS_PRIORITY"),
        PRIORITY_BITS = of("PRIORITY_BITS");

    static final class Flags {
        private static final int AT = of("FLAGS_AT");
        static final int SPINS = AT + of("Flags.spins"), SLEEPERS_SPINS = AT + of("Flags.sleepers_spins"),
            ROBOTS_TURN = AT + of("Flags.robots_turn"), ROBOT_ASLEEP = AT + of("Flags.robot_asleep"),
            ENGINE_ASLEEP = AT + of("Flags.engine_asleep");
    }

    static final class Timing {
        static final int IS_TIMED = of("Mailbox.is_timed"), READS_CPU = of("Mailbox.reads_cpu"),
            TURN_NANOSECONDS = of("Mailbox.turn_nanoseconds"), TURN_BEGAN = of("Mailbox.turn_began"),
            CPU_READING = of("Mailbox.cpu_reading"), CPU_READING_DUE = of("Mailbox.cpu_reading_due"),
            CPU_READING_NANOSECONDS = of("CPU_READING_NANOSECONDS");
    }

    static final class Shot {
        static final int FIRST_AT = of("SHOTS_AT"), SIZE = of("Shot"), X = of("Shot.x"), Y = of("Shot.y"),
            HEADING = of("Shot.heading"), POWER = of("Shot.power"), VICTIM = of("Shot.victim"),
            ACTIVE = of("Shot.active");
    }

    static final class Posted {
        static final int SIZE = of("Event"), KIND = of("Event.kind"), OTHER = of("Event.other"),
            BEARING = of("Event.bearing"), DISTANCE = of("Event.distance"), HEADING = of("Event.heading"),
            VELOCITY = of("Event.velocity"), ENERGY = of("Event.energy"), X = of("Event.x"), Y = of("Event.y"),
            TANK = of("Event.tank"), TAG = of("Event.tag"), POWER = of("Event.power"), OTHER_X = of("Event.other_x"),
            OTHER_Y = of("Event.other_y"), AT_FAULT = of("Event.at_fault");
    }

    static final class Kind {
        static final int SCANNED_ROBOT = of("ScannedRobot"), HIT_BY_BULLET = of("HitByBullet"),
            HIT_WALL = of("HitWall"), HIT_ROBOT = of("HitRobot"), ROBOT_DEATH = of("RobotDeath"),
            BULLET_HIT = of("BulletHit"), BULLET_MISSED = of("BulletMissed");
    }

    static final class Progress {
        static final int IS_IDLE = of("Progress.is_idle"), HANDLED_KINDS = of("Progress.handled_kinds"),
            RUNNING = of("Progress.running"), INTERRUPTIBLE = of("Progress.interruptible"),
            HAS_TICK = of("Progress.has_tick"), TAKEN = of("Progress.taken"), COUNT = of("Progress.count"),
            HAS_STATUS = of("Progress.has_status"), HELD = of("Progress.held"),
            IN_CONDITION = of("Progress.in_condition");
    }

    private static int of(String name) { return Integer.getInteger("tankyard.".concat(name)); }
}
