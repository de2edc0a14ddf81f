"""Finding the user's Java and Robocode. None of either comes with tankyard."""

import functools
import importlib.util
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from tankyard.errors import RobotLoadError

BRIDGE = Path(__file__).with_name("bridge") / "bridge.jar"
_DEBIAN_HOME, _DEBIAN_API = Path("/usr/share/games/robocode"), Path("/usr/share/java/robocode.jar")
_JVM_LIBRARIES = ("lib/server/libjvm.so", "lib/server/libjvm.dylib", "bin/server/jvm.dll")
_OLDEST_JAVA = 11
_ALSO_READ = ("/proc/self/maps", "/etc/fonts", "/usr/share/fonts", "/var/cache/fontconfig")
GET_ROBOCODE = "Robocode (`sudo apt install robocode`, or from robocode.sourceforge.io with ROBOCODE_HOME set to it)"


@dataclass(frozen=True)
class Runtime:
    """All that a Java robot's process needs besides the robot."""

    jvm: Path
    class_path: tuple[Path, ...]
    readable: tuple[Path, ...]


def _homes() -> list[Path]:
    if chosen := os.environ.get("ROBOCODE_HOME"):
        return [Path(chosen).expanduser()]
    usual = [Path(os.path.expanduser(folder)) for folder in ("~/robocode", "~/.robocode")]  # noqa: PTH111 (never raises)
    return [*usual, Path("C:/robocode" if os.name == "nt" else "/opt/robocode"), _DEBIAN_HOME]


def robot_folders() -> list[Path]:
    """The `robots` folders of the user's Robocode."""
    return [home / "robots" for home in _homes() if (home / "robots").is_dir()]


def api_jar() -> Path | None:
    jars = (_DEBIAN_API if home == _DEBIAN_HOME else home / "libs" / "robocode.jar" for home in _homes())
    return next((jar.resolve() for jar in jars if jar.is_file()), None)


def _java_version(home: Path) -> int:
    """A runtime that does not say is taken to be new enough."""
    release = (home / "release").read_text(errors="replace") if (home / "release").is_file() else ""
    major = release.partition('JAVA_VERSION="')[2].partition('"')[0].partition(".")[0]
    return int(major) if major.isdecimal() else _OLDEST_JAVA


def _java_home() -> Path | None:
    homes = [Path(chosen)] if (chosen := os.environ.get("JAVA_HOME")) else []
    if java := shutil.which("java"):
        homes.append(Path(java).resolve().parent.parent)
    homes += sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home"), reverse=True)
    return next((home.resolve() for home in homes if _jvm_in(home) and _java_version(home) >= _OLDEST_JAVA), None)


def _jvm_in(home: Path) -> Path | None:
    return next((home / library for library in _JVM_LIBRARIES if (home / library).is_file()), None)


@functools.cache
def _linked_from(home: Path) -> tuple[Path, ...]:
    """Linux distributions keep a runtime's settings under /etc, and link to them."""
    links = (path for part in ("conf", "lib") for path in (home / part).rglob("*") if path.is_symlink())
    return tuple(sorted({link.resolve() for link in links if link.exists()}))


def find_runtime() -> Runtime:
    """Raises one error that names all there is to install."""
    home, api = _java_home(), api_jar()
    chosen = os.environ.get("ROBOCODE_HOME")
    needs = {
        'the extra `java` (`pip install ".[java]"` in tankyard\'s checkout)': importlib.util.find_spec("jpype"),
        f"Java {_OLDEST_JAVA} or later (`sudo apt install default-jre`, or set JAVA_HOME)": home,
        f"Robocode (ROBOCODE_HOME is {chosen}, which has no libs/robocode.jar)" if chosen else GET_ROBOCODE: api,
    }
    if missing := [what for what, found in needs.items() if not found]:
        raise RobotLoadError(f"To run Java robots, install {', and '.join(missing)}.")
    jvm = home and _jvm_in(home)
    assert home and api and jvm
    class_path = (api, BRIDGE, *sorted(api.parent.glob("kotlin-stdlib*.jar")))
    return Runtime(jvm, class_path, (home, *_linked_from(home), *class_path, *map(Path, _ALSO_READ)))
