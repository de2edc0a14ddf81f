"""A round's profile, from the stacks that Sampler.java has seen."""

from collections import Counter

from tankyard.hosting.profiling import send_profile
from tankyard.hosting.runtimes.java.jvm import JDK_PACKAGES, PLUMBING_PACKAGES
from tankyard.robot.runtime.link import Link


def send_samples(link: Link, samples: str) -> None:
    """A method's own time includes Java's library. Calls are not counted, and no line stands for a method."""
    own: Counter[tuple[str, str]] = Counter()
    total: Counter[tuple[str, str]] = Counter()
    ours = 0
    for line in filter(None, samples.split("\n")):
        took, *names = line.split("\t")
        frames = [frame for frame in zip(names[::2], names[1::2], strict=True) if not frame[0].startswith(JDK_PACKAGES)]
        authors = [frame for frame in frames if not frame[0].startswith(PLUMBING_PACKAGES)]
        total.update(dict.fromkeys(authors, int(took)))
        if authors and authors[0] is frames[0]:
            own[authors[0]] += int(took)
        else:
            ours += int(took)
    rows = [(".".join(name.split(".")[-2:]), file, 0, 0, own[name, file], took) for (name, file), took in total.items()]
    send_profile(link, rows, ours)
