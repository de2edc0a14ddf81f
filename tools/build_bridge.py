"""Compiles the Java bridge's sources into its bridge.jar. Run it after changing one of them."""

import subprocess
import tempfile
import zipfile
from pathlib import Path

from tankyard.hosting.runtimes.java.installation import BRIDGE, api_jar

COMPILER = "compiler.txt"
MANIFEST = b"Manifest-Version: 1.0\nPremain-Class: tankyard.Bridge\nCan-Redefine-Classes: true\n"


def contents():
    """The jar's files. It holds the sources too, so that any machine can tell whether it is current."""
    sources = sorted(BRIDGE.parent.glob("*.java"))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["javac", "--release", "11", "-cp", api_jar(), "-d", folder, *sources], check=True)
        classes = {f"tankyard/{path.name}": path.read_bytes() for path in sorted(Path(folder).rglob("*.class"))}
    version = subprocess.run(["javac", "-version"], check=True, capture_output=True).stdout
    texts = {f"tankyard/{path.name}": path.read_text().encode() for path in sources}
    return {"META-INF/MANIFEST.MF": MANIFEST} | classes | texts | {COMPILER: version}


if __name__ == "__main__":
    files = contents()
    with zipfile.ZipFile(BRIDGE, "w") as jar:
        for name, data in files.items():
            jar.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
