"""What differs between operating systems, each in a file of its own. `base.py` says what they all offer."""

import sys

if sys.platform == "win32":
    from tankyard.system.windows import Windows as _ThisSystem
elif sys.platform == "linux":
    from tankyard.system.linux import Linux as _ThisSystem
else:
    from tankyard.system.posix import Posix as _ThisSystem

system = _ThisSystem()
