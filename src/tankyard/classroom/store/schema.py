"""The database's tables. A change is a new entry in `MIGRATIONS`: never edit one that has been released.

Ids are random, so that none is guessed, and none means somebody else after a backup has been restored.
"""

APPLICATION_ID = int.from_bytes(b"tkcl")

_VERSION_1 = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE classes (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    code TEXT NOT NULL UNIQUE,
    seed INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1,
    ladder TEXT NOT NULL DEFAULT 'shown',
    deadline REAL
);

CREATE TABLE students (
    id TEXT PRIMARY KEY,
    class_id TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    is_removed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (class_id, name_key)
);

-- A session without a student is the teacher's.
CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    student_id TEXT REFERENCES students ON DELETE CASCADE,
    expires_at REAL NOT NULL
);
CREATE INDEX sessions_by_student ON sessions (student_id);

CREATE TABLE files (
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    name TEXT NOT NULL COLLATE NOCASE,
    tab TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    saved_at REAL NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (student_id, name)
);

CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    name TEXT NOT NULL COLLATE NOCASE,
    occasion TEXT NOT NULL,
    saved_at REAL NOT NULL,
    size INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX versions_by_file ON versions (student_id, name, id, size);

-- How her latest Run of each file went.
CREATE TABLE progress (
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    file TEXT NOT NULL COLLATE NOCASE,
    ran_at REAL NOT NULL,
    has_passed INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    error TEXT NOT NULL,
    line INTEGER,
    missing TEXT NOT NULL,
    PRIMARY KEY (student_id, file)
);

CREATE TABLE submissions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    student_id TEXT NOT NULL REFERENCES students ON DELETE CASCADE,
    main TEXT NOT NULL,
    submitted_at REAL NOT NULL,
    problem TEXT NOT NULL DEFAULT '',
    files TEXT NOT NULL
);
CREATE INDEX submissions_by_student ON submissions (student_id, number);

-- Each student's last good submission, which is the one on the ladder.
CREATE VIEW entries AS
SELECT submissions.id, student_id, class_id, students.name, main, submitted_at
FROM students JOIN submissions
ON number = (SELECT max(number) FROM submissions WHERE student_id = students.id AND problem = '')
WHERE NOT is_removed;

-- A battle has two rows, one from each side.
CREATE TABLE ladder_battles (
    own TEXT NOT NULL REFERENCES submissions (id) ON DELETE CASCADE,
    other TEXT NOT NULL REFERENCES submissions (id) ON DELETE CASCADE,
    is_first INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    share REAL NOT NULL,
    PRIMARY KEY (own, other)
) WITHOUT ROWID;
CREATE INDEX ladder_battles_by_other ON ladder_battles (other);

CREATE TABLE frozen_places (
    student_id TEXT PRIMARY KEY REFERENCES students ON DELETE CASCADE,
    score REAL,
    wins INTEGER NOT NULL,
    battles INTEGER NOT NULL
);

-- A knockout. `share` is the first student's, and stays a secret until `is_decided`.
CREATE TABLE ties (
    class_id TEXT NOT NULL REFERENCES classes ON DELETE CASCADE,
    stage INTEGER NOT NULL,
    position INTEGER NOT NULL,
    rounds INTEGER NOT NULL,
    first TEXT REFERENCES students ON DELETE SET NULL,
    second TEXT REFERENCES students ON DELETE SET NULL,
    winner TEXT REFERENCES students ON DELETE SET NULL,
    share REAL,
    is_decided INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (class_id, stage, position)
);
"""

MIGRATIONS = [_VERSION_1]
"""Each takes a database from the version that is its index to the next."""
