"""Choosing and checking passwords, which are stored as Argon2id hashes."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from tankyard.classroom.refusals import Refusal
from tankyard.classroom.store.classes import bare_code

SHORTEST_FOR_STUDENT, SHORTEST_FOR_TEACHER, LONGEST = 6, 10, 200
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's least: a class signs in at once
_THREAD = ThreadPoolExecutor(1)  # so that signing in never takes more than a core
_FIRST_GUESSES = "123456", "1234567", "12345678", "123456789", "1234567890", "password", "qwerty", "abcdef", "tankyard"


def _as_typed_anywhere(password: str) -> str:
    """A tablet's keyboard adds a space after a word, and systems compose accents in different ways."""
    return unicodedata.normalize("NFKC", password).strip()


def check_new(password: str, shortest: int, *known: str) -> None:
    """`known` is what classmates know, such as her name and the class's code."""
    password = _as_typed_anywhere(password)
    if not shortest <= len(password) <= LONGEST:
        raise Refusal(f"A password needs {shortest} to {LONGEST} characters. A few words will do.")
    guesses = {bare_code(each) for each in (*known, *_FIRST_GUESSES)} - {""}
    if bare_code(password) in guesses or len(set(password)) == 1:
        raise Refusal("That password is too easy to guess. Choose one that only you know.")


async def hashed(password: str) -> str:
    return await asyncio.wrap_future(_THREAD.submit(_HASHER.hash, _as_typed_anywhere(password)))


async def matches(password_hash: str, password: str) -> bool:
    try:
        return await asyncio.wrap_future(_THREAD.submit(_HASHER.verify, password_hash, _as_typed_anywhere(password)))
    except (VerificationError, InvalidHashError):
        return False
