"""A class's work, laid out as each platform does it."""

from league.support import gunner

from tankyard.entrants.downloads.tree import zipped
from tankyard.entrants.new_robot import TEMPLATE

STARTER = TEMPLATE.format(name="Mine")
WITH_HELPER = "import helpers\n" + gunner("helpers.STRIDE")


def save(path, files):
    """As a zip, if the path ends so."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _surname_first(name):
    *given, family = name.lower().split()
    return "".join([family, *given])


def _username(name):
    return name.lower().replace(" ", "-")


# The path of a student's file, and what the download calls her
LAYOUTS = {
    "moodle": (lambda name, n, file, k: f"{name}_{657700 + n}_assignsubmission_file/{file}", str),
    "moodle with _": (lambda name, n, file, k: f"{name}_{657700 + n}_assignsubmission_file_/{file}", str),
    "moodle, short": (lambda name, n, file, k: f"{name}_{657700 + n}_assignsubmission_/{file}", str),
    "moodle, flat": (lambda name, n, file, k: f"{name}_{657700 + n}_assignsubmission_file_{file}", str),
    "canvas": (lambda name, n, file, k: f"{_surname_first(name)}_{340900 + n}_{208490200 + k}_{file}", _surname_first),
    "github": (lambda name, n, file, k: f"tank-wars-{_username(name)}/{file}", _username),
    "google": (lambda name, n, file, k: f"{name} - {file}", str),
    "plain": (lambda name, n, file, k: f"{name}/{file}", str),
}


def laid_out(layout, work):
    place, files = LAYOUTS[layout][0], {}
    for number, (name, own) in enumerate(work.items()):
        for file, content in (own | ({".git/HEAD": "ref"} if layout == "github" else {})).items():
            files[place(name, number, file, len(files))] = content
    return files
