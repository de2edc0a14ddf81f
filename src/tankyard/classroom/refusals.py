"""What the server will not do. The message is for a student or a teacher, and names the cause and the cure."""

from tankyard.errors import TankyardError


class Refusal(TankyardError):
    status = 400


class NotSignedIn(Refusal):
    status = 401


class NotAllowed(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooSlow(Refusal):
    status = 422


class TooOften(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503
