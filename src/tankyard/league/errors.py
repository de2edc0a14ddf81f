"""What can go wrong in a league, beyond a bad setting or a broken robot."""

from tankyard.errors import TankyardError


class StoreError(TankyardError):
    """The database cannot be used, or lacks what was asked for."""


class DamagedStoreError(StoreError):
    """The database is not as it was written. `tankyard.league.repair` keeps what is whole."""


class WorkerError(TankyardError):
    """A worker or a cluster cannot play."""


class ChallengeFileError(TankyardError):
    """A challenge file cannot be understood."""
