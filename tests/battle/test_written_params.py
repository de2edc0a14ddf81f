import json

import pytest

from tankyard import Entrant
from tankyard.entrants.written_params import with_params
from tankyard.errors import SettingError


@pytest.mark.parametrize(
    ("text", "source", "params"),
    [
        ("Surfer:distance=300,power=2.5", "Surfer", {"distance": 300, "power": 2.5}),
        ("a b.py: x = -1e-3 , on = TRUE,off=false,", "a b.py", {"x": -0.001, "on": True, "off": False}),
        (r"C:\bots\a.py:gun=fast,file=D:\x", r"C:\bots\a.py", {"gun": "fast", "file": r"D:\x"}),
        (
            "a.py:w=[1,2.5],t=('a',),n='3',d={\"k\":null}",
            "a.py",
            {"w": [1, 2.5], "t": ("a",), "n": "3", "d": {"k": None}},
        ),
    ],
)
def test_what_is_typed(text, source, params):
    assert repr(with_params(text)) == repr(Entrant(source, params=params))


@pytest.mark.parametrize("text", ["a:x=1,5", "a:x=", "a:x=[1", "a:x=1 y=2", "a:x=1;y=2", "a:x=1,x=2", "x=1"])
def test_what_is_unclear_is_refused(text):
    with pytest.raises(SettingError, match="x"):
        with_params(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    (file := tmp_path / "best.json").write_text('{"x": 1,\r\n "é": 2}\r\n', encoding)
    assert with_params(f"a.py:x=3,@{file}").params == {"x": 3, "é": 2}
    file.write_text("x = 1")
    with pytest.raises(SettingError, match=r"best\.json cannot be read"):
        with_params(f"a.py:@{file}")


def test_they_reach_the_robot_and_tell_it_apart(command, write):
    write("a.py", "import tankyard\nclass A(tankyard.Robot):\n  def run(self): print(self.params.get('x'))")
    quick = "--rounds", 1, "--json", "--isolation", "none"
    assert json.loads(command("battle", "a.py:x=[1,2]", "Duck", *quick).stdout)["consoles"]["A"] == "[1, 2]\n"
    done = command("tournament", "a.py:x=1", "a.py", "--battles", 1, "--workers", 1, *quick)
    assert {each["name"] for each in json.loads(done.stdout)["standings"]} == {"a:x=1", "a"}
