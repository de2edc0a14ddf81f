"""The local server: one page, and one socket on which it is fed a reel and sends its controls.

It is for one person on this machine: every open page shares one reel, one clock and one set of topics.
"""

import contextlib
import dataclasses
import logging
import math
import os
import secrets
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import parse_qs

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from tankyard.clock import FLAT_OUT, Clock
from tankyard.interrupts import uninterrupted
from tankyard.replay.reel import Reel
from tankyard.viewer.page import check_stage, described, introduced, page

MAX_MESSAGE_BYTES = 1 << 20
_PATIENCE = 5.0  # seconds without a page; enough for a reload
_LAST_NEWS_SECONDS = 1.0
_FRESH_BLOCKS = 64  # so few new blocks mean that the page keeps up, and is about to ask for their data
_FRESH_BLOCK_BYTES = 1 << 18

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())  # browsers open and drop spare connections, which is not worth a traceback

Listener = Callable[[dict[str, Any]], None]


class _Pace(msgspec.Struct, tag="pace"):
    speed: Annotated[float, msgspec.Meta(ge=0)] | None  # 0 is paused, None is flat out
    until_round: int | None = None  # pause as soon as this round begins


class _Step(msgspec.Struct, tag="step"):
    pass


class _Fetch(msgspec.Struct, tag="fetch"):
    reel: int
    blocks: Annotated[list[Annotated[int, msgspec.Meta(ge=0)]], msgspec.Meta(max_length=1000)]


class _Tell(msgspec.Struct, tag="tell"):
    topic: str
    value: dict[str, Any]


@dataclasses.dataclass(eq=False)
class _Page:
    """An open page, and what it has been sent."""

    socket: ServerConnection
    speed: float = 0.0
    until_round: int | None = None
    show_id: int = 0
    blocks_sent: int = 0
    growing: bool | None = None
    up_to_date: bool = True  # `close` clears it, and waits until the page has had the last news
    topics: dict[str, object] = dataclasses.field(default_factory=dict)


class Viewer(contextlib.AbstractContextManager["Viewer"]):
    """Serves the page on a free loopback port, from background threads, until it is closed.

    with Viewer() as viewer:
        viewer.show(reel, clock)
        viewer.open_page()
        ...                      # add frame n to the reel when `clock.wait_until(n / ticks_per_second)` returns
        viewer.wait()
    """

    def __init__(self, own_page: Callable[[str], str] | None = None) -> None:
        """`own_page` makes another page than the usual one, given the socket's origin."""
        self._page = own_page or (lambda origin: page(socket_origin=origin))
        self._token = secrets.token_urlsafe(24)
        self._changed = threading.Condition()
        self._pages: set[_Page] = set()
        self._left_at = math.inf
        self._show_id = 0
        self._reel: Reel | None = None
        self._clock: Clock | None = None
        self._topics: dict[str, object] = {}
        self._listeners: dict[str, Listener] = {}
        self._server = serve(
            self._attend,
            "127.0.0.1",
            0,
            process_request=self._admit,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            ping_interval=None,
            open_timeout=2,
            close_timeout=0.5,
            server_header=None,
            logger=_log,
        )
        self.port: int = self._server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/?token={self._token}"
        threading.Thread(target=self._server.serve_forever, name="viewer", daemon=True).start()

    def show(self, reel: Reel, clock: Clock | None = None) -> None:
        """Put a reel on every page, in place of the last one. Keep it open until then, or until `close`.

        For a growing reel, give the clock that paces whatever fills it: frame n of the reel, counted from 0, is due
        at `n / ticks_per_second`. The clock runs only while a page is playing at the newest frame, at that page's
        speed, and a page's step moves it on by one tick.
        """
        check_stage(reel)
        reel.on_change = self._notify
        with self._changed:
            self._show_id += 1
            self._reel, self._clock = reel, clock
            for open_page in self._pages:
                open_page.speed, open_page.until_round = 0, None
            self._set_pace()
            self._changed.notify_all()

    def publish(self, topic: str, value: object) -> None:
        """Give every page, now and later, the latest value of a topic: plain data, not to be changed afterwards."""
        with self._changed:
            self._topics[topic] = value
            self._changed.notify_all()

    def listen(self, topic: str, listener: Listener) -> None:
        """Have `listener` called, on a server thread, with whatever a page tells on this topic."""
        self._listeners[topic] = listener

    def open_page(self) -> None:
        """Print the address on standard error, and open it if there is a browser with a window to open it in."""
        print(f"Watch at {self.url}  (Ctrl-C stops)", file=sys.stderr, flush=True)
        # Without a display, `webbrowser` would start a text browser in the terminal.
        if sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    @property
    def deserted(self) -> bool:
        """Whether the last page was closed, and none has been opened in the few seconds since."""
        return time.monotonic() - self._left_at > _PATIENCE

    def wait_for_frame(self, clock: Clock, due: float, flush: Callable[[], None], *, patient: bool = False) -> bool:
        """Hold a recording until its next frame is due. Before any wait, `flush` puts the frames so far on show.

        False if the clock is stopped first or, unless `patient`, if the viewer is deserted.
        """
        if not clock.wait_until(due, timeout=0):
            with uninterrupted():
                flush()
            while not clock.wait_until(due, timeout=0.25):
                if clock.stopped or (self.deserted and not patient):
                    return False
        return True

    def wait(self) -> None:
        """Serve until the page is closed, or until Ctrl-C."""
        with contextlib.suppress(KeyboardInterrupt):
            if not self.deserted:
                print("The page stays up until you close it or press Ctrl-C.", file=sys.stderr, flush=True)
            while not self.deserted:
                time.sleep(0.1)

    def close(self) -> None:
        with self._changed:
            for open_page in self._pages:
                open_page.up_to_date = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: all(each.up_to_date for each in self._pages), _LAST_NEWS_SECONDS)
            pages = list(self._pages)
            self._reel = None
        for open_page in pages:
            open_page.socket.close()
        self._server.shutdown()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _notify(self) -> None:
        with self._changed:
            for open_page in self._pages:
                if open_page.until_round and self._reel and self._reel.rounds >= open_page.until_round:
                    open_page.speed, open_page.until_round = 0, None
                    self._set_pace()
            self._changed.notify_all()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        """Answer a plain request, or return None to let a socket open."""
        hosts = request.headers.get_all("Host")
        # Any port passes, for the sake of a forwarded one; any other name could be DNS rebinding.
        name, _, port = (hosts[0] if len(hosts) == 1 else "").partition(":")
        if name not in ("127.0.0.1", "localhost") or not port.isdecimal():
            return connection.respond(HTTPStatus.FORBIDDEN, "The viewer answers only as 127.0.0.1 or localhost.\n")
        if any(origin != f"http://{hosts[0]}" for origin in request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "The viewer does not answer other sites.\n")
        path, _, query = request.path.partition("?")
        token = parse_qs(query).get("token", [""])[0]
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return connection.respond(HTTPStatus.FORBIDDEN, "Open the whole address that tankyard printed.\n")
        if path == "/socket":
            return None
        if path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        response = connection.respond(HTTPStatus.OK, self._page(f"ws://{hosts[0]}"))
        del response.headers["Content-Type"]
        response.headers.update(
            {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", "X-Frame-Options": "DENY"}
        )
        return response

    def _attend(self, socket: ServerConnection) -> None:
        open_page = _Page(socket)
        with self._changed:
            self._pages.add(open_page)
            self._left_at = math.inf
        threading.Thread(target=self._feed, args=[open_page], name="viewer feed", daemon=True).start()
        try:
            for text in socket:
                self._obey(open_page, msgspec.json.decode(text, type=_Pace | _Step | _Fetch | _Tell))
        except (ConnectionClosed, msgspec.MsgspecError):
            pass
        finally:
            with self._changed:
                self._pages.remove(open_page)
                if not self._pages:
                    self._left_at = time.monotonic()
                self._set_pace()
                self._changed.notify_all()

    def _obey(self, open_page: _Page, message: _Pace | _Step | _Fetch | _Tell) -> None:
        with self._changed:
            show_id, reel, clock = self._show_id, self._reel, self._clock
        match message:
            case _Pace(speed, until_round):
                with self._changed:
                    open_page.speed = FLAT_OUT if speed is None else speed
                    open_page.until_round = until_round
                    self._set_pace()
            case _Step() if reel and clock:
                rate = reel.header["ticks_per_second"]
                # To the middle of the next tick, where rounding cannot make it none or two.
                clock.seek((math.floor(clock.time * rate + 1e-6) + 1.5) / rate)
            case _Fetch(asked_id, numbers):
                blocks = {}
                if reel and asked_id == show_id:
                    with contextlib.suppress(ValueError, IndexError):  # as when the reel has just been replaced
                        blocks = {n: described(reel, reel.entries[n], with_data=True) for n in numbers}
                _send(open_page, {"type": "data", "blocks": blocks})
            case _Tell(topic, value) if topic in self._listeners:
                self._listeners[topic](value)

    def _set_pace(self) -> None:
        if self._clock is None:
            return
        speed = max((open_page.speed for open_page in self._pages), default=0)
        self._clock.pause()
        self._clock.forgive()
        if speed:
            self._clock.speed = speed
            self._clock.resume()

    def _feed(self, open_page: _Page) -> None:
        """Keep one page up to date. A slow page holds up only this thread."""
        with contextlib.suppress(ConnectionClosed):
            while open_page in self._pages:
                with self._changed:
                    news = self._news(open_page)
                    if not news:
                        if not open_page.up_to_date:
                            open_page.up_to_date = True
                            self._changed.notify_all()
                        self._changed.wait(1)
                for message in news:
                    _send(open_page, message)

    def _news(self, open_page: _Page) -> list[dict[str, Any]]:
        news: list[dict[str, Any]] = []
        if reel := self._reel:
            if open_page.show_id != self._show_id:
                open_page.show_id, open_page.blocks_sent, open_page.growing = self._show_id, 0, None
                news.append(introduced(reel, self._show_id, autoplay=True))
            growing = reel.growing  # read first, so that "not growing" comes with the last block
            entries = reel.entries[open_page.blocks_sent :]
            if entries or growing != open_page.growing:
                fresh = growing and len(entries) <= _FRESH_BLOCKS
                blocks = [described(reel, e, with_data=fresh and e.size <= _FRESH_BLOCK_BYTES) for e in entries]
                news.append({"type": "blocks", "blocks": blocks, "growing": growing})
                open_page.blocks_sent += len(entries)
                open_page.growing = growing
        for topic, value in self._topics.items():
            if topic not in open_page.topics or open_page.topics[topic] is not value:
                open_page.topics[topic] = value
                news.append({"type": "topic", "topic": topic, "value": value})
        return news


def _send(open_page: _Page, message: dict[str, Any]) -> None:
    open_page.socket.send(msgspec.json.encode(message), text=True)
