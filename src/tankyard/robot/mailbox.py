"""Where the pickles in robots' data folders of version 1 look for a part of `Bullet`."""

from tankyard.protocol.mailbox import Shot

__all__ = ["Shot"]
