"""A real server, and people who use it as the pages' scripts do."""

import base64
import itertools
import json
import re
import signal
import subprocess
import sys
import time
import zlib

import httpx

PASSWORD = "purple tractor"
TEACHERS_PASSWORD = "chalk and cheese"
DUCK = "from tankyard import Robot\n\nclass Sitter(Robot):\n    def run(self):\n        pass\n"
SHOOTER = (
    "from tankyard import Robot\n\nclass Shooter(Robot):\n"
    "    def run(self):\n        while True:\n            self.turn_gun_right(10)\n\n"
    "    def on_scanned_robot(self, event):\n        self.fire(3)\n"
)
ENDLESS = DUCK.replace("pass", "while True:\n            pass")
_numbers = itertools.count(1)


class Server:
    def __init__(self, folder, *options, command=(sys.executable, "-m", "tankyard")):
        self.folder, self.said = folder, ""
        self.process = subprocess.Popen(
            [*command, "serve", str(folder), "--port", "0", *map(str, options)],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while "Ctrl-C" not in self.said:
            line = self.process.stderr.readline()
            assert line, self.said
            self.said += line
        self.address = re.search(r"Students open (\S+)", self.said)[1]
        self.port = self.address.rpartition(":")[2]
        self.setup_link = (re.search(r"\S+#\S+", self.said) or [""])[0]

    def teacher(self):
        person = Person(self.address)
        if self.setup_link:
            key, self.setup_link = self.setup_link.partition("#")[2], ""
            person.do("/teacher/setup", key=key, password=TEACHERS_PASSWORD, again=TEACHERS_PASSWORD)
        else:
            person.do("/teacher/sign-in", password=TEACHERS_PASSWORD)
        person.id = "teacher"
        return person

    def stop(self):
        """With Ctrl-C. Nothing may have gone wrong on the way."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            said = re.sub(r"(?m)^Compiling the engine .*\n", "", self.process.communicate(timeout=60)[1])
            assert (said, self.process.returncode) == ("", 0), said

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            self.process.wait()


class Person:
    def __init__(self, address):
        self.id = ""
        self.http = httpx.Client(
            base_url=address, timeout=120, trust_env=False, verify=False
        )  # it loads no certificates

    def get(self, path, **query):
        return self.http.get(self._own(path), params=query or None)

    def post(self, path, **values):
        return self.http.post(self._own(path), content=json.dumps(values), headers={"X-Tankyard-Account": self.id})

    def put(self, path, content):
        return self.http.put(path, content=content, headers={"X-Tankyard-Account": self.id})

    def do(self, path, **values):
        """A post that must succeed."""
        response = self.post(path, **values)
        assert response.status_code == 200, response.text
        return response.json()

    def refused(self, path, **values):
        """Why a post failed."""
        response = self.post(path, **values)
        assert 400 <= response.status_code < 500, response.text
        return response.json()["problem"]

    def _own(self, path):
        return path if path.startswith("/") else f"/students/{self.id}/{path}"

    def enter(self, route, code, name, password=PASSWORD):
        self.id = self.do(route, code=code, name=name, password=password, again=password)["go"].rpartition("/")[2]
        return self

    def text_of(self, file="my_robot.py"):
        return self.get("file", file=file).json()["text"]

    def write(self, text, file="my_robot.py"):
        self.do("upload", file=file, text=text)

    def run(self, text, file="my_robot.py", against="Duck", **more):
        self.write(text, file)
        return self.do("run", file=file, against=against, **more)

    def submit(self, text):
        self.write(text)
        return self.do("submit", file="my_robot.py")


class Class:
    def __init__(self, teacher, name=""):
        self.teacher, self.name = teacher, name or f"Class {next(_numbers)}"
        self.path = teacher.do("/teacher/classes", name=self.name)["go"]
        self.id = self.path.rpartition("/")[2]
        self.code = re.search(r'id="code"[^>]*>([^<]+)', self.page())[1]

    def page(self, part=""):
        return self.teacher.get(self.path + part).text

    def set(self, part, **values):
        return self.teacher.do(self.path + part, **values)

    def join(self, name):
        return Person(self.teacher.http.base_url).enter("/join", self.code, name)

    def sign_in(self, name, password=PASSWORD):
        return Person(self.teacher.http.base_url).enter("/sign-in", self.code, name, password)

    def wait_for_ladder(self):
        until(lambda: "All battles are played" in self.page("/ladder"))
        return standings_in(self.page("/ladder"))


def standings_in(page):
    """Names, the best first."""
    return re.findall(r'class="rank [^>]*>[^<]*</td>\s*<td class="wide">(?:<a [^>]*>)?([^<]+)', page)


def until(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.25)


def replay_in(page):
    """All the text in a battle's page, with its frames and notes unpacked."""
    messages = json.loads(re.search(r'id="messages">(.*?)</script>', page, re.DOTALL)[1])
    blocks = [block for message in messages for block in message.get("blocks", ())]
    stored = [(base64.b64decode(block.pop("data")), block["inflated"]) for block in blocks]
    unpacked = [zlib.decompress(data) if is_deflated else data for data, is_deflated in stored]
    return json.dumps(messages, ensure_ascii=False) + b"".join(unpacked).decode(errors="replace")
