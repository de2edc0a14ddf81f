"""Who is signed in. A cookie holds only a token, so signing out, a reset or a removal ends a session for good."""

import hashlib
import secrets
import time

from tankyard.classroom.store.database import Database

SESSION_SECONDS = 12 * 3600
TEACHER = "teacher"
"""The teacher's account. A student's is her id."""
_MOST_SESSIONS = 20  # of one account


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _student_id(account: str) -> str | None:
    return None if account == TEACHER else account


def start_session(db: Database, account: str) -> str:
    token, student_id = secrets.token_urlsafe(32), _student_id(account)
    with db.transaction():
        db.run("INSERT INTO sessions VALUES (?, ?, ?)", _hashed(token), student_id, time.time() + SESSION_SECONDS)
        oldest = "SELECT rowid FROM sessions WHERE student_id IS ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        db.run(f"DELETE FROM sessions WHERE rowid IN ({oldest})", student_id, _MOST_SESSIONS)
    return token


def account_of(db: Database, token: str) -> str:
    """Empty for a stranger."""
    sql = "SELECT coalesce(student_id, ?) FROM sessions WHERE token_hash = ? AND expires_at > ?"
    return db.value(sql, TEACHER, _hashed(token), time.time()) or ""


def end_session(db: Database, token: str) -> None:
    db.run("DELETE FROM sessions WHERE token_hash = ?", _hashed(token))


def end_sessions_of(db: Database, account: str) -> None:
    db.run("DELETE FROM sessions WHERE student_id IS ?", _student_id(account))


def password_hash_of(db: Database, account: str) -> str:
    """Empty if there is no such account, or the teacher has chosen no password yet."""
    if account == TEACHER:
        return db.setting("teacher_password_hash")
    return db.value("SELECT password_hash FROM students WHERE id = ?", account) or ""


def set_password_hash(db: Database, account: str, password_hash: str) -> None:
    """It signs the account out everywhere."""
    with db.transaction():
        if account == TEACHER:
            db.set_setting("teacher_password_hash", password_hash)
        else:
            db.run("UPDATE students SET password_hash = ? WHERE id = ?", password_hash, account)
        end_sessions_of(db, account)
