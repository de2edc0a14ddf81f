"""Every route, tried by everyone who should be kept out of it."""

import re

import httpx
import pytest
from classroom.school import DUCK, PASSWORD, TEACHERS_PASSWORD, Class, Person
from starlette.routing import Mount, Route

from tankyard.classroom.web.app import ROUTES

ANYONE = {"stranger", "herself", "classmate", "other class", "teacher"}
SIGNED_IN, HERSELF, TEACHER = ANYONE - {"stranger"}, {"herself"}, {"teacher"}
RULES = {
    "anyone": """GET /; POST /join; POST /sign-in; POST /sign-out; GET /teacher; GET /teacher/setup;
        POST /teacher/setup; POST /teacher/sign-in; GET /static/dom.js""",
    "signed in": "GET /password; POST /password; GET /reference",
    "herself": """GET /watch/{replay}; POST ~/save; POST ~/new; POST ~/upload; POST ~/delete-file; POST ~/undelete;
        POST ~/go-back; POST ~/submit; POST ~/challenge""",
    "herself or teacher": """GET ~; GET ~/file; GET ~/versions; GET ~/versions/{version:int}; GET ~/download;
        POST ~/run; GET ~/ladder; POST ~/ladder-battle""",
    "teacher": """POST /teacher/classes; GET @; GET @/code; POST @/rename; POST @/joining; POST @/delete; GET @/ladder;
        POST @/ladder; POST @/deadline; GET @/marks; POST @/marks; GET @/marks.zip; GET @/knockout; POST @/knockout;
        POST @/knockout/play; POST @/knockout/decide; GET /teacher~; POST /teacher~/rename; POST /teacher~/reset;
        POST /teacher~/removed; POST /teacher~/delete; GET /teacher/backup; PUT /teacher/backup;
        GET /teacher/backup/before-restore""",
}
WHO = dict(zip(RULES, [ANYONE, SIGNED_IN, HERSELF, HERSELF | TEACHER, TEACHER], strict=True))
ALLOWED = {
    tuple(route.replace("~", "/students/{student}").replace("@", "/teacher/classes/{class}").split()): WHO[rule]
    for rule, routes in RULES.items()
    for route in routes.split(";")
}
SECRET = "a_secret_of_hers"


def test_every_route_has_a_rule_and_there_are_no_sockets():
    assert {each.path for each in ROUTES if isinstance(each, Mount)} == {"/static", "/editor"}
    routes = [each for each in ROUTES if not isinstance(each, Mount)]
    assert all(type(each) is Route for each in routes)
    assert {(method, each.path) for each in routes for method in each.methods - {"HEAD"}} == ALLOWED.keys()


def test_every_route_keeps_out_all_but_its_own(server, teacher, year_9, ada, bo):
    replay = ada.run(f"{DUCK}# {SECRET}\n")["replay"]
    people = {"stranger": Person(server.address), "herself": ada, "classmate": bo, "teacher": teacher}
    people["other class"] = Class(teacher).join("Ada")
    version = ada.get("versions", file="my_robot.py").json()["versions"][0]["id"]
    values = {"student": ada.id, "class": year_9.id, "replay": replay.rpartition("/")[2], "version": version}
    harmful = {"file": "my_robot.py", "text": "", "base": "", "tab": "t", "sequence": 1, "version": version}
    harmful |= {"name": "Ada", "on": True, "state": "hidden", "against": "Duck", "top": 2, "rounds": 1}
    # Those two need no body, so trying them where they are allowed would sign somebody out.
    routes = sorted(ALLOWED, key=lambda route: (route[1].endswith("/sign-out"), route[1].endswith("/reset")))
    for method, pattern in routes:
        if pattern.endswith("/reset"):
            assert SECRET in ada.text_of()
        path = re.sub(r"{(\w+).*?}", lambda found: str(values[found[1]]), pattern)
        for who, person in people.items():
            is_allowed = who in ALLOWED[method, pattern]
            response = person.http.request(
                method,
                path,
                params={"file": "my_robot.py"},
                headers={"X-Tankyard-Account": person.id},
                json=None if method == "GET" else [] if is_allowed else harmful,
            )
            case = f"{method} {pattern} as {who}: {response.status_code}"
            if is_allowed:
                assert response.status_code not in (401, 403) and response.status_code < 500, case
            else:
                refusal = 401 if who == "stranger" else 404 if pattern == "/watch/{replay}" else 403
                assert response.status_code == refusal, case
                assert response.json().keys() == {"problem"}, case
            assert who in ("herself", "teacher") or SECRET not in response.text, case


def test_no_change_is_taken_from_another_site(ada):
    for method, path in (route for route in ALLOWED if route[0] != "GET"):
        for headers in {}, {"X-Tankyard-Account": ada.id, "Origin": "http://elsewhere.example"}:
            response = ada.http.request(method, path.replace("{student}", ada.id), headers=headers, json={})
            assert response.status_code == 403 and "own page" in response.text, path
    preflight = ada.http.options(f"/students/{ada.id}/save", headers={"Origin": "http://elsewhere.example"})
    assert not any(name.startswith("access-control") for name in preflight.headers)
    assert ada.http.get("/", headers={"Host": "elsewhere.example"}).status_code == 421


def test_pages_are_not_cached_or_framed_and_static_files_lead_nowhere_else(server, ada):
    headers = ada.get("ladder").headers
    assert headers["cache-control"] == "no-store" and "frame-ancestors 'self'" in headers["content-security-policy"]
    assert ada.get("/static/%2e%2e/app.py").status_code == 404


def test_the_code_and_her_name_do_not_open_her_account(server, year_9, ada):
    stranger, known = Person(server.address), {"code": year_9.code, "name": " ADA "}
    assert "has that name" in stranger.refused("/join", **known, password="another one", again="another one")
    for password in "", year_9.code, "Ada":
        assert "do not match" in stranger.refused("/sign-in", **known, password=password)
    for password in year_9.code.lower(), "Cynthia", "123456":
        refusal = stranger.refused("/join", code=year_9.code, name="Cynthia Lee", password=password, again=password)
        assert "too easy" in refusal
    elsewhere = Person(server.address).enter("/sign-in", year_9.code.lower().replace("-", " "), " aDa ", PASSWORD + " ")
    assert elsewhere.id == ada.id


def test_she_may_leave_out_her_names_accents_if_it_is_nobody_elses(server, year_9):
    soren, zoe, _ = map(year_9.join, ["Søren", "Zoë", "Zoé"])
    assert (year_9.sign_in("soren").id, year_9.sign_in("Zoë").id) == (soren.id, zoe.id)
    assert "do not match" in Person(server.address).refused("/sign-in", code=year_9.code, name="Zoe", password=PASSWORD)


def test_a_teacher_is_told_if_only_her_machine_reaches_the_server(year_9):
    assert "--host 0.0.0.0" in year_9.page() and "--host 0.0.0.0" in year_9.page("/code")


def test_a_copied_cookie_dies_when_she_signs_out(server, year_9):
    person, copy = Person(server.address), Person(server.address)
    joined = person.post("/join", code=year_9.code, name="Ada", password=PASSWORD, again=PASSWORD)
    assert "httponly" in joined.headers["set-cookie"] and "samesite=lax" in joined.headers["set-cookie"]
    copy.http.cookies.update(person.http.cookies)
    assert copy.get("/reference").status_code == 200
    person.do("/sign-out")
    assert copy.get("/reference").headers["location"] == "/"


def test_a_tab_left_open_does_not_act_for_the_next_student(year_9, ada, bo):
    ada.http.cookies = bo.http.cookies
    assert "signed out" in ada.refused("upload", file="my_robot.py", text="")


def test_changing_a_password_needs_the_old_one_and_signs_out_elsewhere(year_9, ada):
    elsewhere, new = year_9.sign_in("Ada"), {"password": "green bicycle", "again": "green bicycle"}
    assert "present password" in ada.refused("/password", old="a guess", **new)
    ada.do("/password", old=PASSWORD, **new)
    assert (ada.get("/reference").status_code, elsewhere.get("/reference").status_code) == (200, 303)
    year_9.sign_in("Ada", "green bicycle")


@pytest.fixture
def guesser(server):
    """From an address of its own, so that other tests are not held back with it."""
    person = Person(server.address)
    person.http = httpx.Client(base_url=server.address, transport=httpx.HTTPTransport(local_address="127.0.0.2"))
    return person


def test_guessing_is_stopped_without_locking_anyone_else_out(guesser, year_9, ada):
    for number in range(10):
        guesser.refused("/sign-in", code=year_9.code, name="Ada", password=f"guess {number}")
    assert "in 5 minutes" in guesser.refused("/sign-in", code=year_9.code, name="Ada", password=PASSWORD)
    for number in range(60):
        guesser.refused("/sign-in", code=f"AAAA-{number}", name="Ada", password=PASSWORD)
    assert "wrong codes" in guesser.refused("/sign-in", code=year_9.code, name="Bo", password=PASSWORD)
    year_9.sign_in("Ada")


def test_the_setup_link_works_once(server, teacher):
    key, stranger = server.said.partition("#")[2].split()[0], Person(server.address)
    for tried in key, "":
        refusal = stranger.refused("/teacher/setup", key=tried, password="a new password", again="a new password")
        assert "does not work" in refusal
    assert TEACHERS_PASSWORD.encode() not in b"".join(each.read_bytes() for each in server.folder.glob("*.db*"))
