"""Joining, signing in and out, and choosing a password."""

import secrets

from msgspec import Struct
from starlette.responses import RedirectResponse, Response

from tankyard.classroom import passwords
from tankyard.classroom.rates import PASSWORDS, PASSWORDS_FROM_ADDRESS, SIGN_INS, WRONG_CODES
from tankyard.classroom.refusals import NotAllowed, Refusal
from tankyard.classroom.store import classes, sessions
from tankyard.classroom.store.sessions import TEACHER
from tankyard.classroom.web.access import Routes, anyone, signed_in
from tankyard.classroom.web.visit import Line, Visit, reply

routes = Routes()
_NO_MATCH = "That name and password do not match. If you have forgotten either, ask your teacher."


class _Student(Struct):
    code: Line
    name: Line
    password: Line


class _Password(Struct):
    password: Line


class _NewPassword(Struct):
    password: Line
    again: Line
    old: Line = ""
    key: Line = ""


class _Newcomer(_Student):
    again: Line


@routes.get("/", anyone)
async def front_page(visit: Visit) -> Response:
    if (account := visit.account) and account != TEACHER:
        return RedirectResponse(f"/students/{account}", 303)
    return visit.page("entrance", code=visit.query("code"))


@routes.post("/join", anyone)
async def join(visit: Visit) -> Response:
    form = visit.form(_Newcomer)
    school_class = _class_with_code(visit, form.code)
    classes.check_can_join(visit.db, school_class.id, form.name)
    _check_new(form.password, form.again, passwords.SHORTEST_FOR_STUDENT, *_known_of(form.name, school_class))
    password_hash = await passwords.hashed(form.password)
    student = classes.add_student(visit.db, school_class.id, form.name, password_hash)
    visit.sign_in(student.id)
    return reply(go=f"/students/{student.id}")


@routes.post("/sign-in", anyone)
async def sign_in(visit: Visit) -> Response:
    form = visit.form(_Student)
    student = classes.student_signing_in(visit.db, _class_with_code(visit, form.code).id, form.name)
    if not (student and await _knows_password(visit, student.id, form.password)):
        raise Refusal(_NO_MATCH)
    if not (student := classes.student_by_id(visit.db, student.id)) or student.is_removed:
        raise NotAllowed("You have been removed from this class. Ask your teacher.")
    visit.sign_in(student.id)
    return reply(go=f"/students/{student.id}")


@routes.post("/sign-out", anyone)
async def sign_out(visit: Visit) -> Response:
    visit.sign_out()
    return reply(go="/")


@routes.get("/teacher/setup", anyone)
async def setup_page(visit: Visit) -> Response:
    if not visit.classroom.setup_key:
        return RedirectResponse("/teacher", 303)
    return visit.page("setup", shortest=passwords.SHORTEST_FOR_TEACHER)


@routes.post("/teacher/setup", anyone)
async def set_up(visit: Visit) -> Response:
    form, classroom = visit.form(_NewPassword), visit.classroom
    classroom.rates.count(SIGN_INS, visit.address)
    if not (classroom.setup_key and secrets.compare_digest(form.key.encode(), classroom.setup_key.encode())):
        raise NotAllowed(
            "This link does not work. Use the whole of the one that the server printed when it last started."
        )
    _check_new(form.password, form.again, passwords.SHORTEST_FOR_TEACHER)
    sessions.set_password_hash(visit.db, TEACHER, await passwords.hashed(form.password))
    classroom.setup_key = ""
    visit.sign_in(TEACHER)
    return reply(go="/teacher")


@routes.post("/teacher/sign-in", anyone)
async def sign_in_as_teacher(visit: Visit) -> Response:
    visit.classroom.rates.count(SIGN_INS, visit.address)
    if not await _knows_password(visit, TEACHER, visit.form(_Password).password):
        raise Refusal("That is not the teacher's password.")
    visit.sign_in(TEACHER)
    return reply(go="/teacher")


@routes.get("/password", signed_in)
async def password_page(visit: Visit) -> Response:
    return visit.page("password", student=classes.student_by_id(visit.db, visit.account))


@routes.post("/password", signed_in)
async def change_password(visit: Visit) -> Response:
    form, account = visit.form(_NewPassword), visit.account
    visit.classroom.rates.count(SIGN_INS, visit.address)
    if (student := classes.student_by_id(visit.db, account)) and (
        own := classes.class_by_id(visit.db, student.class_id)
    ):
        _check_new(form.password, form.again, passwords.SHORTEST_FOR_STUDENT, *_known_of(student.name, own))
    else:
        _check_new(form.password, form.again, passwords.SHORTEST_FOR_TEACHER)
    if not await _knows_password(visit, account, form.old):
        raise Refusal("That is not your present password.")
    password_hash = await passwords.hashed(form.password)
    signed_in(visit)  # she may have been removed meanwhile
    sessions.set_password_hash(visit.db, account, password_hash)
    visit.sign_in(account)
    return reply(go="/teacher" if account == TEACHER else "/")


def _known_of(name: str, school_class: classes.SchoolClass) -> list[str]:
    return [name, *name.split(), school_class.code, school_class.name]


def _check_new(password: str, again: str, shortest: int, *known: str) -> None:
    passwords.check_new(password, shortest, *known)
    if password != again:
        raise Refusal("The two passwords differ. Type the same one twice.")


def _class_with_code(visit: Visit, code: str) -> classes.SchoolClass:
    rates = visit.classroom.rates
    rates.count(SIGN_INS, visit.address)
    rates.check(WRONG_CODES, visit.address)
    if not (school_class := classes.class_by_code(visit.db, code)):
        rates.count(WRONG_CODES, visit.address)
        raise Refusal("No class has that code. Check it with your teacher.")
    return school_class


async def _knows_password(visit: Visit, account: str, password: str) -> bool:
    """A try is counted before it is checked, so that many at once gain nothing. A new password starts a new count."""
    rates, password_hash = visit.classroom.rates, sessions.password_hash_of(visit.db, account)
    rates.count(PASSWORDS_FROM_ADDRESS, password_hash, visit.address)
    rates.count(PASSWORDS, password_hash)
    if not await passwords.matches(password_hash, password):
        return False
    rates.clear(PASSWORDS_FROM_ADDRESS, password_hash, visit.address)
    return password_hash == sessions.password_hash_of(visit.db, account)
