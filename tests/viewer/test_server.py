"""Whom the server answers, and how pages drive its clock."""

import http.client
import json
import time
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tankyard.clock import Clock
from tankyard.replay.reel import Reel, ReplayError
from tankyard.viewer.server import Viewer


@pytest.fixture
def viewer():
    with Viewer() as viewer:
        yield viewer


def get(viewer, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", viewer.port, timeout=10)
    connection.request("GET", path.format(query=urlsplit(viewer.url).query), headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def socket(viewer, query=None, **options):
    query = urlsplit(viewer.url).query if query is None else query
    return connect(f"ws://127.0.0.1:{viewer.port}/socket?{query}", proxy=None, **options)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_it_listens_on_loopback_only(viewer):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.laddr and c.laddr.port == viewer.port]
    assert [address.ip for address in listening] == ["127.0.0.1"]


def test_the_printed_address_gives_the_page(viewer):
    status, body = get(viewer, "/?{query}")
    assert status == 200
    assert "<canvas" in body
    assert get(viewer, "/?{query}", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200  # a forwarded port


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 403),
        ("/?token=wrong", {}, 403),
        ("/?token=%C3%A9%ff", {}, 403),
        ("/?{query}", {"Origin": "http://elsewhere.invalid"}, 403),
        ("/?{query}", {"Origin": "null"}, 403),
        ("/?{query}", {"Origin": "http://127.0.0.1:1"}, 403),
        ("/?{query}", {"Host": "elsewhere.invalid:80"}, 403),
        ("/../server.py?{query}", {}, 404),
    ],
)
def test_other_requests_are_refused(viewer, path, headers, status):
    answer, body = get(viewer, path, **headers)
    assert answer == status
    assert "<canvas" not in body


@pytest.mark.parametrize("options", [{"query": ""}, {"origin": "http://elsewhere.invalid"}])
def test_other_sockets_are_refused(viewer, options):
    with pytest.raises(InvalidStatus, match="403"), socket(viewer, **options):
        pass


@pytest.mark.parametrize("text", ["{", '{"type": "pace", "speed": -1}', '{"type": "fetch", "reel": 1, "blocks": [-1]}'])
def test_nonsense_closes_only_its_own_socket(viewer, text):
    with socket(viewer) as page:
        page.send(text)
        with pytest.raises(ConnectionClosed):
            page.recv(timeout=10)
    assert get(viewer, "/?{query}")[0] == 200


def test_the_clock_runs_only_while_a_page_asks(viewer):
    clock = Clock()
    with Reel.create(None, {"stage": "battle", "ticks_per_second": 10}) as reel:
        viewer.show(reel, clock)
        assert clock.paused
        clock.seek(0)
        with socket(viewer) as page:
            page.send(json.dumps({"type": "step"}))
            eventually(lambda: 0.1 <= clock.time < 0.2)
            page.send(json.dumps({"type": "pace", "speed": 4}))
            eventually(lambda: clock.speed == 4 and not clock.paused)
        eventually(lambda: clock.paused)


def test_a_stage_from_a_later_release_gets_a_message(viewer):
    header = {"stage": "chess", "ticks_per_second": 1}
    with Reel.create(None, header) as reel, pytest.raises(ReplayError, match=r"'chess'.*Upgrade"):
        viewer.show(reel)
