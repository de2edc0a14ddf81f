"""How often things may be done. A whole school can share one address, so an address is allowed much."""

import math
import time
from typing import NamedTuple

from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from tankyard.classroom.refusals import TooOften
from tankyard.text import counted


class Rate(NamedTuple):
    name: str
    limit: RateLimitItem
    message: str


_WRONG = "There have been too many wrong passwords."
REQUESTS = Rate("requests", parse("600/minute"), "Your pages are asking for too much. Close some tabs.")
BATTLES = Rate("battles", parse("60/minute"), "That is a lot of battles.")
DOWNLOADS = Rate("downloads", parse("20/minute"), "That is a lot of downloads.")
SIGN_INS = Rate("sign-ins", parse("600/minute"), "Too many people are signing in from here.")
WRONG_CODES = Rate("codes", parse("60/minute"), "Too many wrong codes have come from here.")
PASSWORDS_FROM_ADDRESS = Rate("passwords", parse("10/5 minutes"), _WRONG)
PASSWORDS = Rate("all passwords", parse("300/hour"), _WRONG)  # more than one address can try, so none locks her out


class Rates:
    def __init__(self) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def count(self, rate: Rate, *who: str) -> None:
        if not self._limiter.hit(rate.limit, rate.name, *who):
            raise self._refusal(rate, *who)

    def check(self, rate: Rate, *who: str) -> None:
        """Without counting."""
        if not self._limiter.test(rate.limit, rate.name, *who):
            raise self._refusal(rate, *who)

    def clear(self, rate: Rate, *who: str) -> None:
        self._limiter.clear(rate.limit, rate.name, *who)

    def _refusal(self, rate: Rate, *who: str) -> TooOften:
        seconds = max(1, self._limiter.get_window_stats(rate.limit, rate.name, *who).reset_time - time.time())
        wait = counted(math.ceil(seconds), "second") if seconds < 90 else counted(math.ceil(seconds / 60), "minute")
        return TooOften(f"{rate.message} Try again in {wait}.")
