"""Who may use a route. There is no way to add one without naming its rule."""

import sqlite3
from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from tankyard.classroom.rates import REQUESTS
from tankyard.classroom.refusals import NotAllowed, NotFound, NotSignedIn, Refusal, Unavailable
from tankyard.classroom.store import classes
from tankyard.classroom.web.visit import Visit, reply

ACCOUNT_HEADER = "X-Tankyard-Account"
"""Our scripts send it, with the account that their page was made for. Another site's page cannot send it at all."""
_NOT_YOURS = "That is not yours to see, or it has been deleted."

Rule = Callable[[Visit], None]
Handler = Callable[[Visit], Awaitable[Response]]


def anyone(visit: Visit) -> None:
    pass


def signed_in(visit: Visit) -> None:
    account = visit.account
    # On a shared computer, a tab that was left open must not save into the next student's files.
    if not account or visit.request.headers.get(ACCOUNT_HEADER, account) != account:
        raise NotSignedIn("You are signed out. Sign in again to go on.")


def teacher(visit: Visit) -> None:
    signed_in(visit)
    if not visit.is_teacher:
        raise NotAllowed("That is for the teacher only.")
    _find_subjects(visit)


def herself(visit: Visit) -> None:
    """The student in the path."""
    signed_in(visit)
    if visit.account != visit.request.path_params["student"]:
        raise NotAllowed(_NOT_YOURS)
    _find_subjects(visit)


def herself_or_teacher(visit: Visit) -> None:
    teacher(visit) if visit.is_teacher else herself(visit)


def _find_subjects(visit: Visit) -> None:
    named = dict(visit.request.path_params)
    if "student" in named:
        if not (student := classes.student_by_id(visit.db, named["student"])):
            raise NotFound("There is no such student. She may have been deleted.")
        visit.student, named["class"] = student, student.class_id
    if "class" in named:
        if not (school_class := classes.class_by_id(visit.db, named["class"])):
            raise NotFound("There is no such class. It may have been deleted.")
        visit.school_class = school_class


class Routes(list[Route]):
    def get(self, path: str, rule: Rule) -> Callable[[Handler], Handler]:
        """It must change nothing."""
        return self._adder("GET", path, rule)

    def post(self, path: str, rule: Rule) -> Callable[[Handler], Handler]:
        return self._adder("POST", path, rule)

    def put(self, path: str, rule: Rule) -> Callable[[Handler], Handler]:
        """Its handler reads the body, which may be large."""
        return self._adder("PUT", path, rule)

    def _adder(self, method: str, path: str, rule: Rule) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                return await _guarded(Visit(request), rule, handler)

            self.append(Route(path, endpoint, methods=[method], name=handler.__name__))
            return handler

        return add


async def _guarded(visit: Visit, rule: Rule, handler: Handler) -> Response:
    request = visit.request
    try:
        if request.method not in ("GET", "HEAD"):
            _check_is_from_our_page(request)
        if account := visit.account:
            visit.classroom.rates.count(REQUESTS, account)
        if request.method == "POST":
            await visit.read_body()
        rule(visit)
        return await handler(visit)
    except Refusal as refusal:
        return refused(visit, refusal)
    except ClientDisconnect:
        return Response(status_code=400)
    except sqlite3.IntegrityError:
        return refused(visit, NotFound("That was deleted just now."))
    except (sqlite3.OperationalError, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:  # a mistake of ours
            raise
        cause = getattr(error, "strerror", error)
        return refused(visit, Unavailable(f"The server cannot use its disk ({cause}). Tell your teacher."))


def _check_is_from_our_page(request: Request) -> None:
    origin = request.headers.get("origin")
    is_ours = origin is None or origin in request.app.state.addresses or origin.endswith(f"://{request.url.netloc}")
    if not (is_ours and ACCOUNT_HEADER in request.headers):
        raise NotAllowed("That did not come from this server's own page. Behind a proxy, the server needs --url.")


def refused(visit: Visit, refusal: Refusal) -> Response:
    request = visit.request
    if ACCOUNT_HEADER in request.headers or request.method not in ("GET", "HEAD"):
        return reply(refusal.status, problem=str(refusal))
    if isinstance(refusal, NotSignedIn):
        return RedirectResponse("/teacher" if request.url.path.startswith("/teacher") else "/", 303)
    return visit.page("refused", refusal.status, problem=str(refusal), student=None, school_class=None)
