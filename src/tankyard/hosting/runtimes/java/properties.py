"""Java properties files, which is what Robocode's `.battle`, `.team` and `.properties` files are."""

from pathlib import Path

from tankyard.errors import RobotLoadError

MAX_BYTES = 2**18


def parse_properties(data: bytes, label: object) -> dict[str, str]:
    """Keys are in lower case, and values have no spaces around them."""
    import javaproperties

    if len(data) > MAX_BYTES:
        raise RobotLoadError(f"{label} is too large for one of Robocode's files, which can be {MAX_BYTES >> 10} KB.")
    try:
        pairs = javaproperties.loads(data.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise RobotLoadError(f"{label} cannot be read ({error}). In a path, write / for each backslash.") from None
    return {key.lower(): value.strip() for key, value in pairs.items()}


def read_properties(path: Path) -> dict[str, str]:
    try:
        with path.open("rb") as file:
            return parse_properties(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise RobotLoadError(f"{path} cannot be read: {error.strerror}.") from None


def listed_robots(properties: dict[str, str], key: str, label: object, most: int) -> list[str]:
    names = [name.strip() for name in properties.get(key.lower(), "").split(",") if name.strip()]
    if not names:
        raise RobotLoadError(f"{label} names no robots. It needs a line like {key}=sample.Walls,my_robot.py, in UTF-8.")
    if len(names) > most:
        raise RobotLoadError(f"{label} names {len(names)} robots, and a battle takes {most} at most.")
    return names
