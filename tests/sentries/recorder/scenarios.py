"""One-round battles with sentries. A robot's `setup` calls run once, its `loop` for ever, and others on that event."""

RULES = {"width": 800, "height": 600, "gun_cooling_rate": 0.1, "inactivity_time": 450, "sentry_border": 100}


def robot(kind, start, blocks):
    """A block is written as `"ahead 100; fire 3"`."""
    calls = {block: [call.split() for call in text.split(";")] for block, text in blocks.items()}
    program = {block: [[name, *map(float, args)] for name, *args in calls[block]] for block in calls}
    return {"kind": kind, "start": start, "program": program}


def player(*start, **blocks):
    return robot("AdvancedRobot", start, blocks)


def sentry(*start, **blocks):
    return robot("Sentry", start, blocks)


def battle(*robots, **rules):
    return {"rules": RULES | rules, "robots": robots}


# A duel in the middle of the field, which ends the round after about 130 ticks.
DUEL = player(380, 250, 0, loop="fire 3"), player(380, 340, 90)
SQUARE_ON = {"loop": "ahead 100; back 21"}
SLANTING = {"loop": "ahead 150; back 27; turn_right 7"}

SCENARIOS = {
    "edge-square-on": battle(
        *DUEL,
        sentry(30, 300, 90, **SQUARE_ON),
        sentry(770, 300, 270, **SQUARE_ON),
        sentry(400, 30, 0, **SQUARE_ON),
        sentry(400, 570, 0, loop="back 100; ahead 21"),
    ),
    "edge-at-an-angle": battle(
        *DUEL,
        sentry(30, 200, 50, **SLANTING),
        sentry(770, 300, 251, **SLANTING),
        sentry(400, 30, 320, **SLANTING),
        sentry(400, 570, 17, loop="back 150; ahead 27; turn_left 11"),
    ),
    "edge-grazed": battle(
        *DUEL,
        sentry(70, 150, 5, loop="ahead 300"),
        sentry(730, 450, 187, loop="ahead 300"),
        sentry(200, 70, 84, loop="ahead 300"),
        sentry(600, 530, 262, loop="ahead 300"),
    ),
    "edge-corners": battle(
        *DUEL,
        sentry(30, 33, 45, **SLANTING),
        sentry(770, 30, 317, **SLANTING),
        sentry(33, 570, 137, **SLANTING),
        sentry(770, 570, 223, **SLANTING),
    ),
    "edge-beside-corners": battle(
        *DUEL,
        sentry(85, 30, 0, **SQUARE_ON),
        sentry(770, 86, 270, **SQUARE_ON),
        sentry(30, 514, 90, **SQUARE_ON),
        sentry(712, 570, 178, **SQUARE_ON),
    ),
    "wide-strip": battle(
        *DUEL, sentry(30, 200, 70, **SLANTING), sentry(500, 30, 200, **SLANTING), width=900, sentry_border=175
    ),
    "shots-in-the-strip": battle(
        player(400, 300, 0), player(50, 400, 0), sentry(50, 150, 0, loop="fire 3; turn_radar_right 360")
    ),
    "shots-in-the-safe-zone": battle(*DUEL, sentry(50, 250, 90, loop="fire 2"), sentry(750, 340, 270, loop="fire 1")),
    "shots-at-the-line": battle(
        *DUEL,
        player(110, 200, 0),  # its centre is safe, but bullets reach its box while still in the strip
        sentry(30, 200, 90, loop="fire 3"),
        player(710, 450, 0),  # its centre is in the strip, but bullets reach its box from the safe zone
        sentry(50, 450, 90, loop="fire 3"),
        inactivity_time=20,
    ),
    "shots-at-a-sentry": battle(
        player(200, 300, 270, loop="fire 3"),
        player(50, 450, 180, loop="fire 2.5"),
        sentry(50, 300, 0, loop="turn_radar_right 360"),
        sentry(50, 150, 0, loop="fire 1"),
        gun_cooling_rate=0.5,
        inactivity_time=30,
    ),
    "shots-at-the-disabled": battle(
        player(400, 300, 0, loop="fire 3"),
        player(200, 200, 0),
        sentry(50, 300, 90, loop="fire 0.5"),
        gun_cooling_rate=0.5,
    ),
    "bullets-cross-in-the-safe-zone": battle(
        *DUEL, sentry(50, 450, 90, loop="fire 1"), player(200, 300, 0, loop="fire 1"), inactivity_time=20
    ),
    "bullets-cross-in-the-strip": battle(
        *DUEL, sentry(50, 300, 0, loop="fire 1"), player(200, 450, 270, loop="fire 1"), inactivity_time=20
    ),
    "bullets-cross-player-first": battle(
        *DUEL, player(200, 300, 0, loop="fire 1"), sentry(50, 450, 90, loop="fire 1"), inactivity_time=20
    ),
    "melee-places": battle(
        sentry(750, 300, 0, loop="turn_radar_right 360"),
        player(300, 200, 0, loop="fire 3; turn_radar_right 360"),
        player(300, 280, 0),
        player(300, 360, 0),
        player(300, 440, 0),
    ),
    "inactivity": battle(
        player(300, 300, 0, setup="fire 1; turn_left 400; fire 1"),
        player(500, 300, 0),
        sentry(50, 50, 0),
        inactivity_time=10,
    ),
    "rams": battle(
        *DUEL,
        player(200, 450, 270, setup="ahead 200; back 30; ahead 60"),
        sentry(50, 450, 0),
        sentry(750, 200, 0, setup="ahead 200; back 30; ahead 60"),
        player(750, 350, 0),
        inactivity_time=20,
    ),
}
