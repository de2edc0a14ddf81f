import textwrap

import pytest


@pytest.fixture(autouse=True)
def _needs_confinement(confinement):
    pass


@pytest.fixture
def subject(write):
    """Writes a robot whose `run` is this code."""

    def subject(code, name="subject.py", more=""):
        body = textwrap.indent(textwrap.dedent(code).strip(), " " * 8)
        head = "import os, sys, time, tankyard\nclass Subject(tankyard.AdvancedRobot):\n    def run(self):\n"
        return write(name, f"{head}{body}\n{textwrap.indent(textwrap.dedent(more), ' ' * 4)}")

    return subject
