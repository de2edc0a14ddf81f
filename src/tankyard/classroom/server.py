"""Starting the server: what it refuses to start without, where it listens, and what it tells the teacher."""

import asyncio
import errno
import ipaddress
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvicorn

from tankyard.classroom.classroom import Classroom
from tankyard.classroom.playing.battles import can_a_robot_read
from tankyard.classroom.web.app import make_app
from tankyard.errors import ConfinementError, SettingError, WriteError
from tankyard.hosting.confinement.isolations import confinement_problem
from tankyard.settings import check_range

_LAST_REQUESTS_SECONDS = 2
_KEEP_ALIVE_SECONDS = 30


def serve(folder: Path, *, host: str, port: int, url: str, reset_teacher: bool, say: Callable[[str], object]) -> None:
    """Until it is interrupted. `url` is where browsers find it, if that is through a proxy."""
    check_range("The port", port, 0, 65535, whole=True)
    url = _checked_url(url)
    if problem := confinement_problem():
        raise ConfinementError(
            f"This system cannot confine robots: {problem}. Students' code is never run unconfined, so the server "
            "does not start. Run it on Linux 5.13 or later with libseccomp2 installed: WSL 2, a virtual machine or a "
            "Raspberry Pi will do. Students can use any system."
        )
    with _listen(host, port) as listener:
        _claim(folder)
        if sys.platform == "linux" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under `nohup`
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))  # which uvicorn ends well on
        asyncio.run(_run(Classroom(folder.resolve(), reset_teacher=reset_teacher), listener, url, say))


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip().lower())
        is_bare = parts.path in ("", "/") and not (parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and is_bare:
            usual_port = {"http": 80, "https": 443}[parts.scheme]
            return f"{parts.scheme}://{parts.netloc}".removesuffix(f":{usual_port}" * (parts.port == usual_port))
    if url:
        raise SettingError(f"--url must be an address with no path, as in https://robots.school.example, not {url!r}.")
    return ""


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", 0) in (errno.EADDRINUSE, errno.EACCES):
            raise SettingError(f"Port {port} is in use, or is not yours to use. Choose another with --port.") from None
        raise SettingError(
            f"{host!r} is not an address of this machine. For all of them, use --host 0.0.0.0."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # which its connections inherit
    return listener


def _claim(folder: Path) -> None:
    """Make the folder, and keep other servers out of it for as long as this process lives."""
    if folder.exists() and not folder.is_dir():
        raise SettingError(f"{folder} is a file. Name a folder for the server to keep its work in.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(folder, error) from None
    if sys.platform == "linux":
        import fcntl
        import resource

        try:
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingError(f"Another server is using {folder}. Stop it first, or name another folder.") from None
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)  # a browser keeps several connections open
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16384)), hard))


async def _run(classroom: Classroom, listener: socket.socket, url: str, say: Callable[[str], object]) -> None:
    host, port = listener.getsockname()[:2]
    addresses = [url] if url else [f"http://{each}:{port}" for each in _own_addresses(host)]
    is_local = ipaddress.ip_address(host).is_loopback
    async with classroom.running():
        if await classroom.queue.play("server", partial(can_a_robot_read, classroom.db.path)):
            raise SettingError(
                f"Robots could read {classroom.db.path.parent}, as it is among Python's or the system's libraries. "
                "Name a folder elsewhere, such as one in your home."
            )
        config = uvicorn.Config(
            make_app(classroom, addresses, is_local=is_local),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=bool(url),
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        lines = [f"Students open {' or '.join(addresses)}"]
        if is_local and not url:
            lines += ["Only this machine can reach that. For the school's network, add --host 0.0.0.0"]
        if classroom.setup_key:
            lines += [f"Teacher: choose your password at {addresses[0]}/teacher/setup#{classroom.setup_key}"]
        else:
            lines += [f"Teacher: sign in at {addresses[0]}/teacher"]
        say("\n".join([*lines, "Press Ctrl-C to stop."]))
        await _Server(config, classroom).serve([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, classroom: Classroom) -> None:
        super().__init__(config)
        self._classroom = classroom

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._classroom.queue.close()  # which answers those who wait for a battle
        await super().shutdown(sockets)


def _own_addresses(host: str) -> list[str]:
    """As they are written in a URL."""
    if not ipaddress.ip_address(host).is_unspecified:
        return [f"[{host}]" if ":" in host else host]
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    own = [each.address for group in psutil.net_if_addrs().values() for each in group if each.family == family]
    reachable = [each for each in map(ipaddress.ip_address, own) if not (each.is_loopback or each.is_link_local)]
    return [name for each in reachable for name in _own_addresses(str(each))] or ["localhost"]
