"""The most that a robot may send."""

CONSOLE_BYTES = 4 * 2**20  # in a round
OUTBOX_BYTES = 4 * 2**20  # in a turn
MESSAGE_BYTES = 32 * 2**10
MESSAGE_BYTES_PER_TICK = 16 * MESSAGE_BYTES  # from one robot
MESSAGES_PER_TICK = 1000
ERROR_LENGTH = 8000
PAINT_TEXT = 20_000  # printed by `on_paint`

SHAPES = 5000  # in a tick; what passes a limit from here on is left out, so that watching never changes a battle
NUMBERS = 50_000
TEXT = 20_000
PROPERTIES = 100
PROPERTY_LENGTH = 500
PROFILED_FUNCTIONS = 500
