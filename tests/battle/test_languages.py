"""A language is one folder and one line of the registry."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tankyard

TOY = """
    '''A robot is a file of lines such as `ahead 50`.'''
    from pathlib import Path

    from tankyard import Robot
    from tankyard.errors import RobotLoadError
    from tankyard.hosting.runtimes.base import Advice, Launch, Runtime
    from tankyard.hosting.seat import BaseLoader
    from tankyard.protocol.setup import Program

    class ToyRuntime(Runtime):
        id = "toy"
        suffixes = [".toy"]
        robots_are = "in Toy, a .toy file"
        advice = Advice(*["Ask a grown-up"] * len(Advice._fields))

        def read(self, path):
            if self.recognises(path) and not path.read_text():
                raise RobotLoadError(f"{path} has no orders.")
            return super().read(path)

        def prepare(self, source, memory_limit, cleanup):
            file = source.path.resolve()
            return Launch(Program(__name__, str(file)), memory_limit, readable=[file])

    class Loader(BaseLoader):
        def load(self):
            file = Path(self.setup.program.file)
            orders = [line.split() for line in file.read_text().splitlines()]

            def run(self):
                for call, amount in orders:
                    getattr(self, call)(float(amount))
                    print(call, round(self.gun_heading - self.heading) % 360)

            return type(file.stem.title(), (Robot,), {"run": run})
"""
REGISTRY_LINE = "import toy, tankyard.hosting.runtimes.registry as registry; registry.RUNTIMES.append(toy.ToyRuntime())"


@pytest.fixture
def with_toy(write, tmp_path):
    """Runs a command with the language added to every process, a tournament's workers too."""
    write("language/toy.py", TOY)
    write("language/sitecustomize.py", REGISTRY_LINE)
    write("class/Ann/looker.toy", "turn_gun_right 40")
    write("class/bob.py", "from tankyard import Robot\nclass Bob(Robot): pass")
    path = os.pathsep.join([str(tmp_path / "language"), str(Path(tankyard.__file__).parents[1])])

    def run(*words):
        line = [sys.executable, "-m", "tankyard", *words, "--isolation", "process", "--json"]
        return subprocess.run(line, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)

    return run


def answer(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "entrants", ["class/Ann/looker.toy class/bob.py", "class", "looker class/bob.py --robots class/Ann"]
)
def test_a_new_language_plays_by_its_file_its_folder_and_its_name(with_toy, entrants):
    result = answer(with_toy("battle", *entrants.split(), "--rounds", "1", "--seed", "1"))
    assert result["consoles"] == {"Looker": "turn_gun_right 40\n", "Bob": ""}


def test_it_is_listed_and_its_broken_files_are_named(with_toy, write):
    write("class/empty.toy", "")
    listed = answer(with_toy("robots", "class"))["robots"][:3]
    assert [each["name"] or each["error"] for each in listed] == ["Looker", "Bob", "class/empty.toy has no orders."]
    assert "in Toy, a .toy file." in with_toy("battle", str(write("notes.txt", "")), "Duck").stderr


def test_it_is_packed_for_a_tournament(with_toy, write):
    write("class/empty.toy", "")
    result = answer(with_toy("tournament", "class", "--rounds", "1", "--battles", "1"))
    assert {each["name"]: each["battles"] for each in result["standings"]} == {"Ann/looker": 1, "bob": 1}
    assert [each["name"] for each in result["broken"]] == ["empty"]


def test_only_the_registry_knows_of_java():
    top = Path(tankyard.__file__).parent
    uses = {
        (path.relative_to(top).as_posix(), module)
        for path in top.rglob("*.py")
        if not path.is_relative_to(top / "hosting" / "runtimes" / "java")
        for module in re.findall(r"(?:runtimes|hosting)(?:\.| import )java\.?(\w*)", path.read_text("utf-8"))
    }
    # A .battle file is in the format of Java's properties, whatever its robots' language.
    assert uses == {("hosting/runtimes/registry.py", "runtime"), ("battle/battle_file.py", "properties")}
