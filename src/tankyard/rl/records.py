"""How the learner is faring against each opponent."""

from collections import deque
from dataclasses import dataclass, field

RECENT_EPISODES = 100


@dataclass
class Record:
    """The episodes that have ended with one opponent on the field."""

    episodes: int = 0
    wins: int = 0
    """The learner's."""
    win_rate: float = 0.0
    """The learner's, in the latest 100."""
    _recent: deque[bool] = field(default_factory=lambda: deque(maxlen=RECENT_EPISODES), repr=False)

    def add(self, won: bool) -> None:
        self._recent.append(won)
        self.episodes, self.wins = self.episodes + 1, self.wins + won
        self.win_rate = self._recent.count(True) / len(self._recent)
