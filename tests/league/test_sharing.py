"""What is made to be shared names none of its maker's folders."""

from league.support import gunner

from tankyard import Battle
from tankyard.league import tournament
from tankyard.replay import Replay

QUICK = {"rounds": 1, "seed": 3, "isolation": "process"}


def test_a_report_has_no_full_path_and_its_commands_work_anywhere(write, tmp_path, command):
    files = [
        write("Ms Private, room 4/ada/tank.py", gunner(41, "1 / 0")),
        write("Ms Private, room 4/bo/tank.py", gunner(42)),
        write("Ms Private, room 4/cy.py", "def"),
    ]
    result = tournament(files, battles=1, workers=1, db=files[2].with_name("league.db"), **QUICK)
    result.write_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Private" not in page and tmp_path.name not in page
    assert "tank.py, line 5" in page and "cy.py, line 1" in page
    assert {each.name for each in result.standings} == {"ada/tank.py", "bo/tank.py"}
    [battle] = result.battles_of("bo/tank.py")
    again = ["tournament", "--replay", battle["id"], "--isolation", "process"]
    assert "came out the same" in command(*again).stderr
    assert "There is no database other.db" in command(*again, "--db", "other.db").stderr


def test_a_replay_has_no_full_path(write, tmp_path):
    file = write("Ms Private/tank.py", gunner(41, "print('/a/b'); 1 / 0"))
    result = Battle([file, "Duck"], record=tmp_path / "a.replay", **QUICK).run()
    assert str(file) in result.errors["MyRobot"][0]
    with Replay(tmp_path / "a.replay") as replay:
        own = [tick.tanks[0] for tick in replay]
    assert [error for tank in own for error in tank.errors if error.startswith("tank.py, line 5")]
    assert "".join(tank.printed for tank in own).startswith("/a/b\ntank.py, line 5")
