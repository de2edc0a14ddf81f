"""One request, with who is asking and what about, and the kinds of answer."""

import os
import re
import time
from pathlib import Path
from typing import Annotated, Any, TypeVar

import jinja2
import msgspec
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tankyard.classroom.classroom import Classroom
from tankyard.classroom.lessons.course import LESSONS
from tankyard.classroom.refusals import Refusal, TooLarge
from tankyard.classroom.store import sessions
from tankyard.classroom.store.classes import SchoolClass, Student
from tankyard.classroom.store.files import MAX_FILE_BYTES
from tankyard.text import counted

T = TypeVar("T")
MAX_BODY_BYTES = 3 * MAX_FILE_BYTES
Line = Annotated[str, msgspec.Meta(max_length=300)]
"""What is typed in a form. Tidying a much longer one could take long."""


def _ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return "just now"
    unit, size = ("day", 1440) if minutes >= 2880 else ("hour", 60) if minutes >= 120 else ("minute", 1)
    return f"{counted(minutes // size, unit)} ago"


_MARKDOWN = MarkdownIt("js-default")  # which has tables, and takes no HTML
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(ago=_ago, counted=counted, markdown=lambda text: Markup(_MARKDOWN.render(text)))
_TEMPLATES.globals.update(lessons=LESSONS)


class Visit:
    student: Student
    """The one in the path, once the route's rule has let the visitor in."""
    school_class: SchoolClass
    """The one in the path, or that student's."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.classroom: Classroom = request.app.state.classroom
        self.db = self.classroom.db
        self.address = request.client.host if request.client else ""
        self.body = b""

    @property
    def account(self) -> str:
        """A student's id, `TEACHER`, or empty for a stranger."""
        return sessions.account_of(self.db, self.request.session.get("token", ""))

    @property
    def is_teacher(self) -> bool:
        return self.account == sessions.TEACHER

    def sign_in(self, account: str) -> None:
        self.sign_out()
        self.request.session["token"] = sessions.start_session(self.db, account)

    def sign_out(self) -> None:
        sessions.end_session(self.db, self.request.session.pop("token", ""))

    async def read_body(self) -> None:
        async for chunk in self.request.stream():
            self.body += chunk
            if len(self.body) > MAX_BODY_BYTES:
                raise TooLarge(f"That is too large: a file can be {MAX_FILE_BYTES // 1000} KB at most.")

    def form(self, shape: type[T]) -> T:
        """What was posted. Numbers and ticks may come as text."""
        try:
            return msgspec.json.decode(self.body, type=shape, strict=False)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise Refusal(f"The server cannot use what was sent ({error!s:.100}). Check it, and try again.") from None

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        own = {name: getattr(self, name, None) for name in ("student", "school_class")}
        account = self.account
        values = own | {"account": account, "is_teacher": account == sessions.TEACHER} | values
        return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(values), status)


def reply(status: int = 200, /, **values: object) -> Response:
    """For a script. After a form, `go` is the next page and `notice` is shown; with neither, the page is reloaded."""
    return Response(msgspec.json.encode(values), status, media_type="application/json")


def download_name(name: str) -> str:
    """One that every system can save."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    return (re.sub(r"\W+", "_", stem).strip("_") or "download") + suffix
