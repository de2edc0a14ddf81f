"""Fixtures for tests that open a page in a real browser. Import those that you use, and `chromium` with `tab`."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]

PHONE, PROJECTOR = {"width": 390, "height": 720}, {"width": 1920, "height": 1080}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    """One window for a module's tests, since opening one costs more than most of them."""
    if not (path := shutil.which("chromium-headless-shell") or shutil.which("chromium")):  # the first starts sooner
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        window = browser.new_context(viewport={"width": 1100, "height": 700})
        window.new_page()  # keeps it open
        yield window


@pytest.fixture
def tab(chromium):
    """A page in which any script error, blocked resource, dialog or request to elsewhere fails the test."""
    page = chromium.new_page()
    page.set_default_timeout(60_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    local = ("data:", "file:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    chromium.set_offline(False)
    assert not faults


def long_names(count):
    """Names that differ only at their ends, or only in their middles."""
    names = [f"Period3_Group_Alpha_Destroyer_{mark}" for mark in ("Mk1", "Mk2", "Final")]
    names += [f"Maria Fernanda {family} de la Cruz/my_robot" for family in ("Gonzalez", "Rodriguez")]
    names += [f"Period{3 + n % 2}_Group_{n // 2}_Zoë_and_the_Unstoppable_Tank" for n in range(count)]
    return names[:count]


def cut_off(page, selector):
    """The texts of those of these elements that are cut short, or reach past the window's sides."""
    return page.locator(selector).evaluate_all(
        """nodes => nodes.filter((node) => {
            const { left, right } = node.getBoundingClientRect();
            return node.scrollWidth > node.clientWidth + 1 || left < 0 || right > innerWidth;
        }).map((node) => node.textContent)"""
    )


class Served:
    """A running command, and the address that it printed."""

    def __init__(self, arguments, folder):
        headless = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "BROWSER"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tankyard", *map(str, arguments)],
            cwd=folder,
            env=headless,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def address(self):
        said = ""
        for line in self.process.stderr:
            if found := re.search(r"http://\S+", line):
                return found[0]
            said += line
        pytest.fail(f"no address was printed: {said}")

    def interrupt(self):
        """Press Ctrl-C, and return the exit status and what was printed."""
        self.process.send_signal(signal.SIGINT)
        out, err = self.process.communicate(timeout=60)
        assert "Traceback" not in err, err
        return self.process.returncode, out


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*arguments):
        started.append(Served(arguments, tmp_path))
        return started[-1]

    yield start
    for served in started:
        served.process.kill()
        served.process.wait()
