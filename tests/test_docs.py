"""The docs are true: their examples run, their links lead somewhere, and the API's page is complete."""

import inspect
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import tankyard
from tankyard import Battle, rules
from tankyard.samples import BUNDLED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1``` *$", re.MULTILINE | re.DOTALL)
ANY_BLOCK = re.compile(r"^ *```.*?^ *``` *$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w./-]+\.py) *\n")

# As in a notebook, the blocks run in `__main__`. A saved block can import its neighbours.
RUNNER = """
def _run_page():
    import importlib, json, pathlib, sys
    page, blocks = json.load(sys.stdin)
    for line, file, code in blocks:
        if file:
            path = pathlib.Path(file).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, encoding="utf-8")
            sys.path.append(str(path.parent))
            importlib.invalidate_caches()
            globals()["__file__"] = str(path)
        exec(compile("\\n" * line + code, page, "exec"), globals())
        globals().pop("__file__", None)
_run_page()
"""


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks_of(text):
    """For each python block: the line before it, the file that it is saved as (if any), and its code."""
    blocks = []
    for match in PYTHON_BLOCK.finditer(text):
        code = textwrap.dedent(match[2])
        named = FILE_NAME.match(code)
        blocks.append((text.count("\n", 0, match.start(2)), named and named[1], code))
    return blocks


def pages_with(text):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if text in page.read_text(encoding="utf-8")], ids=lambda page: page.name
    )


@pages_with("```python")
def test_the_examples_run(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    blocks = blocks_of(text)
    assert 0 < len(blocks) == len(re.findall(r"^ *```python", text, re.MULTILINE)), "a block is not closed"
    job = json.dumps([str(page), blocks])
    done = subprocess.run([sys.executable, "-B", "-c", RUNNER], input=job, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", ANY_BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with("](")
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s:]+)\)", ANY_BLOCK.sub("", page.read_text(encoding="utf-8"))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


def test_the_api_page_has_every_public_name():
    own = {name for name, value in vars(rules).items() if getattr(value, "__module__", None) == rules.__name__}
    names = {*tankyard.__all__, *own, *filter(str.isupper, vars(rules))}
    on_other_pages = (tankyard.Battle, tankyard.BattleResult, tankyard.Entrant, tankyard.Rules, tankyard.Team)
    for owner in [*(getattr(tankyard, name) for name in tankyard.__all__), rules.Predictor]:
        if inspect.isclass(owner) and not issubclass(owner, Exception) and owner not in on_other_pages:
            names |= {*dir(owner), *getattr(owner, "__dataclass_fields__", ())}
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", read("api.md")))))
    assert not {name for name in names - words if not name.startswith("_")}


def test_the_battles_page_has_every_argument_option_result_and_bundled_robot(command):
    page = read("battles.md")
    calls = (Battle, Battle.run, tankyard.Entrant, tankyard.Rules, tankyard.BattleResult, tankyard.Score)
    names = {name for call in calls for name in inspect.signature(call).parameters} - {"self"}
    assert not (names | set(BUNDLED)) - set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    options = set(re.findall(r"--[a-z-]+", command("battle", "--help").stdout)) - {"--help"}
    assert not options - set(re.findall(r"--[a-z-]+", page))


@pytest.mark.parametrize("seed", range(2, 7))
def test_the_tutorials_robot_reliably_beats_spinner(seed, write):
    *_, code = (code for _, file, code in blocks_of(read("tutorial.md")) if file)
    mine, spinner = Battle([write("my_robot.py", code), "Spinner"], rounds=35, seed=seed, isolation="none").run().scores
    assert mine.firsts >= 33
    assert mine.total > 4 * spinner.total


@pytest.mark.parametrize(
    ("mistake", "message"), re.findall(r"^\| `([^`]+)`[^|]* \| `([^`]+)` \|", read("tutorial.md"), re.MULTILINE)
)
def test_the_tutorials_mistakes_get_the_messages_that_it_quotes(mistake, message, write):
    if mistake.startswith("class"):
        code = f"{mistake}\n    pass" + "\nclass MyRobot(Robot):\n    pass" * ("MyRobot" not in mistake)
    elif mistake.startswith("def"):
        code = f"class MyRobot(Robot):\n    {mistake}\n        pass"
    else:
        code = f"class MyRobot(Robot):\n    def run(self):\n        {mistake}"
    file = write("my_robot.py", f"from tankyard import Robot\n{code}\n")
    try:
        said = Battle([file, "Duck"], rounds=1, isolation="process", time_limit=0.01).run().consoles["MyRobot"]
    except tankyard.RobotLoadError as error:
        said = str(error)
    assert message in said
