"""Whether a robot's code keeps all its state in its own classes, so that its JVM can serve it in another battle.

This goes by the names in its class files. Whatever is not known to be harmless counts against it.
"""

import functools
import re
import struct
import zipfile

from tankyard.hosting.runtimes.java.classfile import Member, constants_of, read_class
from tankyard.hosting.runtimes.java.jvm import Bridge

_SHARED_PACKAGES = "java/", "javax/", "jdk/", "sun/", "com/sun/", "org/", "kotlin/", "tankyard/", "robocode/", "net/sf/"
_HARMLESS_CLASSES = re.compile(
    r"""(
      java/lang/(?!Process|Module|Package|SecurityManager|ClassLoader|ClassValue|ThreadGroup|\w*ThreadLocal)\w+
    | java/lang/(annotation|invoke|runtime)/\w+
    | java/util/(?!Timer|ServiceLoader|\w*ResourceBundle|WeakHashMap|IdentityHashMap|Properties)\w+
    | java/util/(function|regex|stream|zip|concurrent/atomic)/\w+
    | java/util/concurrent/(ThreadLocalRandom|TimeUnit|Concurrent\w+|CopyOnWrite\w+)
    | java/io/(?!FileDescriptor|Console|ObjectInputFilter)\w+
    | java/(math|text|time|nio|nio/charset|awt/geom|awt/event)/\w+
    | java/nio/file/(Files|Paths?|\w+Option)
    | java/awt/(Color|Graphics|Graphics2D|Shape|Point|Polygon|Rectangle|Dimension|Font|FontMetrics|RenderingHints)
    | java/awt/(Paint|Stroke|BasicStroke|Composite|AlphaComposite)
    | robocode/(?!Robocode$)\w+
    | robocode/(util|exception|annotation|robotinterfaces|robotinterfaces/peer|robocodeGL|robocodeGL/system)/\w+
    )(\$[\w$]+)?""",
    re.VERBOSE,
)
_PARTLY_HARMLESS = {
    "java/lang/System": "out err arraycopy currentTimeMillis nanoTime lineSeparator getProperty gc exit",
    "java/lang/Thread": "currentThread getName getStackTrace dumpStack sleep yield",
    "java/lang/Runtime": "getRuntime freeMemory totalMemory maxMemory availableProcessors gc",
    "java/lang/Class": "forName getName getSimpleName getResourceAsStream desiredAssertionStatus isInstance cast",
}
_HARMLESS_LINKING = "metafactory", "altMetafactory", "makeConcatWithConstants", "bootstrap"
_HARMFUL_MEMBERS = re.compile(r"setDefault|parallel\w*|createTemp\w+|deleteOnExit|toSet|toMap|groupingBy\w*")

_HASHED = re.compile(r"java/util/(concurrent/Concurrent)?Hash(Map|Set|table)")
_WALKS = "keySet", "values", "entrySet", "keys", "elements", "forEach", "replaceAll"
_TAKES_A_KEY = "put", "putIfAbsent", "compute", "computeIfAbsent", "merge"
_HASHED_BY_VALUE = "java/lang/String", "java/lang/Number"
_FIRST_OBJECT = "(Ljava/lang/Object;"


@functools.cache
def keeps_to_its_classes(jar: str) -> bool:
    with zipfile.ZipFile(jar) as files:
        codes = [files.read(name) for name in files.namelist() if name.endswith(".class")]
        if b"Class-Path" in b"".join(files.read(name) for name in files.namelist() if name.upper().endswith(".MF")):
            return False
    classes = [each for each in map(read_class, codes) if each]
    if len(classes) < len(codes):
        return False
    constants = [constants_of(code) for code in codes]
    try:
        members = {member for each in constants for member in each.members().values()}
    except (struct.error, KeyError):
        return False
    shared = {name for each in classes for name in each.uses if name.startswith(_SHARED_PACKAGES)}
    return (
        all(map(_HARMLESS_CLASSES.fullmatch, shared))
        and all(map(_is_harmless, members))
        and not any(parent in _PARTLY_HARMLESS for each in classes for parent in each.parents)
        and not any("finalize" in each.texts.values() for each in constants)
        and not _may_see_identity_hashes(jar, codes, shared, members)
    )


def _is_harmless(member: Member) -> bool:
    if member.owner in _PARTLY_HARMLESS:
        return member.name in _PARTLY_HARMLESS[member.owner].split()
    if member.owner.startswith(("java/lang/invoke/", "java/lang/runtime/")):
        return member.name in _HARMLESS_LINKING
    if member.owner.endswith("/ThreadLocalRandom"):
        return member.name != "nextGaussian"  # Java 11 keeps a spare one for the thread
    return not _HARMFUL_MEMBERS.fullmatch(member.name)


def _may_see_identity_hashes(jar: str, codes: list[bytes], shared: set[str], members: set[Member]) -> bool:
    """They go on from where the last battle left them, and they order a hash table whose keys are plain objects."""
    if any(each.name == "hashCode" and each.owner not in (*_HASHED_BY_VALUE, "java/lang/Double") for each in members):
        return True
    has_sets = "java/util/HashSet" in shared
    if not (has_sets or (any(map(_HASHED.fullmatch, shared)) and any(each.name in _WALKS for each in members))):
        return False
    of_sets = {each for each in members if each.owner.endswith(("Set", "/Collection"))} if has_sets else set()
    if any(
        each.descriptor.startswith("(Ljava/util/Collection;") and each.name in ("<init>", "addAll") for each in of_sets
    ):
        return True
    keyed = {each for each in members if each.name in _TAKES_A_KEY or (each in of_sets and each.name == "add")}
    return not all(_has_only_valued_keys(jar, code, keyed) for code in codes)


def _has_only_valued_keys(jar: str, code: bytes, keyed: set[Member]) -> bool:
    """The JVM's verifier can tell: the class would still pass if those methods took only a `String`, say."""
    constants = constants_of(code)
    calls = {
        at: each
        for at, each in constants.members().items()
        if each in keyed and each.descriptor.startswith(_FIRST_OBJECT)
    }

    def taking_only(kind: str) -> bytes:
        head, count = bytearray(code[: constants.end]), constants.length
        for at, each in calls.items():  # each gets a new name and descriptor, as other methods may share its own
            for text in each.name.encode(), each.descriptor.replace(_FIRST_OBJECT, f"(L{kind};").encode():
                head += struct.pack(">BH", 1, len(text)) + text
            head += struct.pack(">BHH", 12, count, count + 1)
            struct.pack_into(">H", head, at + 3, (count + 2) & 0xFFFF)
            count += 3
        struct.pack_into(">H", head, 8, count & 0xFFFF)
        return bytes(head) + code[constants.end :]

    return not calls or any(Bridge.verifies(jar, taking_only(kind)) for kind in _HASHED_BY_VALUE)
