"""The class server over loopback, with its clients on the same cores. Give the numbers of students: by default 30 300.

Students are in classes of 30, and each works on one of the ten lessons, with its model answer. Eight of each class
submit just before everyone presses Run, so the ladder has work. A Run is timed from the request until the battle's page
has arrived. One student uses Chromium, and hers is timed from the click until the first frame is drawn.
"""

import gzip
import http.client
import json
import shutil
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "classroom"))
from answers import ANSWERS
from school import ENDLESS, PASSWORD, SHOOTER, Class, Server

LESSONS = list(ANSWERS)
CLASS_SIZE = 30
TIME_A_RUN = """() => new Promise((resolve) => {
  const frame = () => document.querySelector("#battle iframe");
  const [earlier, began] = [frame(), performance.now()];
  document.getElementById("run").click();
  const timer = setInterval(() => {
    if (frame() === earlier || !frame().contentDocument?.querySelector("#field[data-tick]")) return;
    clearInterval(timer);
    frame().contentWindow.tankyard.player.pause();  // her computer would not be the server
    resolve((performance.now() - began) / 1000);
  }, 5);
})"""


class Student:
    """With the lightest client that there is, as it shares the cores."""

    def __init__(self, server, code, number):
        self.port, self.file = int(server.port), LESSONS[number % len(LESSONS)]
        self.headers = {"X-Tankyard-Account": "", "Accept-Encoding": "gzip"}
        self.base = self.ask("/join", code=code, name=f"Student {number}", password=PASSWORD, again=PASSWORD)["go"]
        self.headers["X-Tankyard-Account"] = self.base.rpartition("/")[2]
        self.write(self.file, ANSWERS[self.file])

    def ask(self, path, **values):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("POST" if values else "GET", path, json.dumps(values) if values else None, self.headers)
        response = connection.getresponse()
        body = response.read()
        connection.close()
        assert response.status == 200, body
        if cookie := response.getheader("set-cookie"):
            self.headers["Cookie"] = cookie.partition(";")[0]
        if response.getheader("content-type") != "application/json":
            return body
        return json.loads(gzip.decompress(body) if response.getheader("content-encoding") else body)

    def write(self, file, text):
        self.ask(f"{self.base}/upload", file=file, text=text)

    def run(self):
        began = time.perf_counter()
        self.ask(self.ask(f"{self.base}/run", file=self.file)["replay"])
        return time.perf_counter() - began

    def keep_saving(self, delay, pause, stop):
        times, tab = [], str(time.time())
        base = self.ask(f"{self.base}/file?file=my_robot.py")["revision"]
        while not stop.wait(pause if times else delay):
            began, text = time.perf_counter(), f"{ANSWERS[LESSONS[-1]]}# {tab} {len(times)}"
            answer = self.ask(
                f"{self.base}/save", file="my_robot.py", text=text, base=base, tab=tab, sequence=len(times)
            )
            times.append(time.perf_counter() - began)
            assert answer["taken"]
        return times


def spread(seconds, unit="s"):
    scale, form = (1, ".2f") if unit == "s" else (1000, ".0f")
    ordered = sorted(each * scale for each in seconds)
    figures = statistics.median(ordered), ordered[-(-95 * len(ordered) // 100) - 1], ordered[-1]
    return "median {:{f}}, 95% {:{f}}, longest {:{f}} {} of {}".format(*figures, unit, len(ordered), f=form)


def memory(server):
    """In MB: the server's own, and with all its processes. Shared pages are counted once."""
    own, sizes = psutil.Process(server.process.pid), []
    for process in own, *own.children(recursive=True):
        with suppress(psutil.Error):
            sizes.append(process.memory_full_info().pss / 1e6)
    return f"{sizes[0]:.0f} MB, and {sum(sizes):.0f} MB with its {len(sizes) - 1} other processes"


def all_at_once(title, server, page, students, loopers=()):
    """Each also saves once a second, or with over 30 students every 3 seconds, as when typing without a pause."""
    stop, pause = threading.Event(), 1 if len(students) < CLASS_SIZE else 3
    with ThreadPoolExecutor(2 * len(students) + len(loopers)) as pool:
        saves = [
            pool.submit(each.keep_saving, pause * at / len(students), pause, stop) for at, each in enumerate(students)
        ]
        time.sleep(0.5)
        stuck, runs = [[pool.submit(each.run) for each in group] for group in (loopers, students)]
        in_browser = page.evaluate(TIME_A_RUN)
        runs = [each.result() for each in runs]
        stop.set()
        print(f"{title}\n  Run: {spread([*runs, in_browser])}; in the browser, which pressed last, {in_browser:.2f} s")
        print(f"  save: {spread([one for each in saves for one in each.result()], 'ms')}\n  memory: {memory(server)}")
        if stuck:
            print(f"  the endless loops' own Runs: {spread([each.result() for each in stuck])}")


def measure(size, browser):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, ThreadPoolExecutor(30) as pool:
        teacher = server.teacher()
        classes = [Class(teacher) for _ in range(-(-size // CLASS_SIZE))]
        began = time.perf_counter()
        hers, *others = pool.map(
            lambda number: Student(server, classes[number // CLASS_SIZE].code, number), range(size)
        )
        print(f"\n{size} students joined in {time.perf_counter() - began:.1f} s. Memory: {memory(server)}")
        context = browser.new_context(viewport={"width": 1366, "height": 650})
        name, _, value = hers.headers["Cookie"].partition("=")
        context.add_cookies([{"name": name, "value": value, "url": server.address}])
        page, idle = context.new_page(), []
        for file in LESSONS if size <= CLASS_SIZE else LESSONS[-1:]:
            hers.write(file, ANSWERS[file])
            page.goto(f"{server.address}{hers.base}?file={file}")
            page.wait_for_selector("[data-ready]")
            idle.append(page.evaluate(TIME_A_RUN))
        print(f"Idle, from the click to the first frame: {spread(idle)}")

        def submit(student):
            student.write("entry.py", f"{SHOOTER}NAME = {student.base!r}\n")
            assert student.ask(f"{student.base}/submit", file="entry.py")["accepted"]

        list(pool.map(submit, [each for at, each in enumerate(others) if at % CLASS_SIZE < 8]))
        assert "still to play" in classes[0].page("/ladder")
        all_at_once("All press Run at once", server, page, others)
        if size <= CLASS_SIZE:
            for each in others:
                each.file = LESSONS[-1]
                each.write(each.file, ANSWERS[each.file])
            all_at_once("All on the last lesson, which is five rounds with Sniper", server, page, others)
            for at, each in enumerate(others):
                each.file = LESSONS[at % len(LESSONS)]
                each.write(each.file, ENDLESS if at < 3 else ANSWERS[each.file])
            all_at_once("Three with an endless loop press first", server, page, others[3:], others[:3])
        context.close()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for students in map(int, sys.argv[1:] or (30, 300)):
            measure(students, chromium)
