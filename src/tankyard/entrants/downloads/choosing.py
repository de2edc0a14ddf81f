"""Which of a student's files is her robot."""

import dataclasses
import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tankyard.entrants.downloads.project import DOCUMENTS, OTHER_ARCHIVES, PICTURES, Project, suffix_of, unnumbered
from tankyard.entrants.downloads.starters import STARTER, Given
from tankyard.entrants.downloads.submissions import Submission
from tankyard.entrants.downloads.tree import File
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.archives import check_total
from tankyard.text import nearest

MAX_CANDIDATES = 100
_MOST_NAMED = 8
_JAVA = ".jar", ".class"
_SIDE_FOLDERS = re.compile(r"(?i)(^|/)(old|backups?|archive|tests?|examples?|samples?|opponents|enemies|build)/")
_TOOLING = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|setup|conftest|__init__)\.py$")
_HAND_IN = "Hand in the robot's .py file."
_WHAT_IT_IS = {
    DOCUMENTS: "a document",
    PICTURES: "a picture or a video",
    OTHER_ARCHIVES: "an archive that is not a zip",
    (".html", ".htm"): "text that was typed into a web page",
    (".ipynb",): "a notebook",
    (".lnk", ".url", ".webloc"): "only a shortcut",
    (".pyc",): "compiled Python",
    (".java",): "Java that has not been compiled",
}


@dataclass(frozen=True)
class Choice:
    file: str = ""
    """Her robot. Empty if she has none, or if it cannot be told which."""
    reason: str = ""
    """Why she cannot play, if that is plain before anything is run."""
    helpers: tuple[str, ...] = ()
    """The modules and data that it uses."""
    ignored: Mapping[str, str] = field(default_factory=dict)
    """Each other file, to why it was passed over. That is empty for what is no robot."""
    notes: tuple[str, ...] = ()
    essence: str = ""
    """The same for robots with the same code."""
    candidates: Mapping[str, str] = field(default_factory=dict)
    """Where it cannot be told, the files that may be her robot, each to its essence."""
    layout: Mapping[str, File] = field(default_factory=dict, repr=False, compare=False)
    """The robot's own folder, with `main` in it."""
    main: str = ""

    def passed_over(self) -> str:
        """The ignored files in a line, those that might have been her robot first."""
        order = sorted(self.ignored, key=lambda name: not self.ignored[name])
        return some_of([name + f" ({self.ignored[name]})" * bool(self.ignored[name]) for name in order], "; ")


def some_of(names: Sequence[str], between: str = ", ", most: int = _MOST_NAMED) -> str:
    more = len(names) - most
    return between.join(names[:most]) + f" and {more:,} more" * (more > 0)


def choose(submission: Submission, given: Given) -> Choice:
    """Nothing is run. A fault of hers gives a `reason`; naming a file that she does not have is the teacher's."""
    try:
        return _Chooser(Project(submission.files, submission.uploads), given).choice(submission)
    except RobotLoadError as error:
        return Choice(reason=str(error))


class _Chooser:
    def __init__(self, project: Project, given: Given) -> None:
        self._project, self._given = project, given
        self._why: dict[str, str] = {}

    def choice(self, submission: Submission) -> Choice:
        project = self._project
        robots = project.python_robots() + project.other_robots()
        if submission.chosen:
            self._why = dict.fromkeys(robots, "the roster names another")
            return self._taking(self._settled(submission))
        if len(robots) > MAX_CANDIDATES:
            return self._without(f"There are {len(robots):,} robots in what was handed in. Hand in only one.")
        own = self._without_starters(robots)
        if not own or all(map(self._origin, own)):
            own = self._attempts(robots) or own
        if not own:
            return self._without(self._why_none(robots))
        if len(best := self._narrowed(own)) > 1:
            self._why |= dict.fromkeys(best, "it may be the robot")
            undecided = self._without(
                f"There are {len(best)} robots, and nothing tells which to play: {some_of(best)}. "
                "Hand in only one, or tell your teacher which it is."
            )
            return dataclasses.replace(undecided, candidates={name: self._essence(name) for name in best})
        return self._taking(best[0])

    def _settled(self, submission: Submission) -> str:
        files, wanted = list(self._project.files), submission.chosen.replace("\\", "/")
        tests: list[Callable[[str, str], bool]] = [
            lambda name, text: name == text,
            lambda name, text: name.endswith(f"/{text}"),
            lambda name, text: text.endswith((f"/{name}", f"_{name}", f" - {name}")),  # as it is in the download
        ]
        for fold in str, str.casefold:
            for test in tests:
                if len(found := [name for name in files if test(fold(name), fold(wanted))]) == 1:
                    if found[0] not in self._project.opened:
                        return found[0]
                    found = [name for name in self._project.python_robots() if name.startswith(f"{found[0]}/")]
                    if len(found := self._narrowed(self._without_starters(found))) == 1:
                        return found[0]
                if found:
                    raise SettingError(
                        f"For {submission.student}, {wanted} could be {some_of(found)}. Name one in full."
                    )
        cure = f"Did you mean {nearest(wanted, files, 0)}?" if files else "Leave the roster's cell empty."
        raise SettingError(f"{submission.student} handed in no file {wanted}. {cure}")

    def _modules(self, name: str) -> list[str]:
        return [] if suffix_of(name) in _JAVA else [name, *self._project.needs(name)]

    def _essence(self, name: str) -> str:
        essences = sorted(self._project.code(module).essence for module in self._modules(name))
        return hashlib.sha256(" ".join(essences).encode() or self._project.files[name].read()).hexdigest()

    def _origin(self, name: str) -> str:
        """What it is an unchanged copy of, with all that it imports."""
        origins = [self._given.get(self._project.code(module).essence, "") for module in self._modules(name)]
        return origins[0] if origins and all(origins) else ""

    def _without_starters(self, names: Sequence[str]) -> list[str]:
        self._why |= {name: "the starter, unchanged" for name in names if self._origin(name) == STARTER}
        return [name for name in names if name not in self._why]

    def _attempts(self, robots: Sequence[str]) -> list[str]:
        """Python of her own that is not plainly a robot. Loading it will tell her what it lacks."""
        project = self._project
        used = {module for name in robots for module in self._modules(name)}
        names = [name for name in project.python if name not in used and not _TOOLING.search(name)][:MAX_CANDIDATES]
        names = self._without_starters([name for name in names if project.code(name).content.strip()])
        imported = {module for name in names for module in project.needs(name)}
        names = [name for name in names if name not in imported] or names
        with_run = [name for name in names if project.code(name).classes and project.code(name).mentions("run")]
        return with_run or ([] if robots or len(names) > 1 else names)

    def _narrowed(self, names: list[str]) -> list[str]:
        """Each step sets some aside for a reason that can be stated, and never all."""
        project = self._project

        def set_aside(why: Callable[[str], str]) -> None:
            nonlocal names
            reasons = {name: reason for name in names if (reason := why(name))}
            if len(reasons) < len(names):
                self._why |= reasons
                names = [name for name in names if name not in reasons]

        def extended_by_another(name: str) -> bool:
            heirs = (other for other in names if other != name and name in self._modules(other))
            return any(project.code(other).bases & project.code(name).classes for other in heirs)

        def uploaded_again(name: str) -> bool:
            first = name.partition("/")[0]
            later = (
                other.partition("/") for other in names if (project.upload(other) or 0) > (project.upload(name) or 0)
            )
            return any(unnumbered(top) == unnumbered(first) for top, _, _ in later)

        set_aside(lambda name: "a test, an example or an old version" * _is_on_the_side(name))
        set_aside(lambda name: "its base class" * extended_by_another(name))
        set_aside(lambda name: f"a copy of the bundled {origin}" if (origin := self._origin(name)) else "")
        set_aside(lambda name: "an earlier upload" * uploaded_again(name))
        set_aside(lambda name: "not a .py file" * (suffix_of(name) not in (".py", *_JAVA)))
        firsts = {self._essence(name): name for name in sorted(names, key=lambda name: (len(name), name), reverse=True)}
        set_aside(lambda name: f"the same as {same}" if (same := firsts[self._essence(name)]) != name else "")
        # The name robot.py alone is no sign: it may be a starter that we do not know, or the older of two versions.
        if len(mains := [name for name in names if posixpath.basename(name).lower() == "robot.py"]) == 1:
            set_aside(lambda name: "robot.py imports it" * (name in self._modules(mains[0])[1:]))
        return names

    def _why_none(self, starters: Sequence[str]) -> str:
        project = self._project
        others = [name for name in project.files if name not in starters and name not in project.opened]
        faults = list(project.unreadable.values())[:_MOST_NAMED]
        for suffixes, what in _WHAT_IT_IS.items():
            if names := [name for name in others if suffix_of(name) in suffixes]:
                faults.append(f"{names[0]} is {what}, which cannot be played.")
        if starters:
            return " ".join([f"{starters[0]} is the starter, unchanged.", *faults, "Hand in a robot of your own."])
        if any(suffix_of(name) == ".java" for name in others):
            return " ".join([*faults, "Compile it, and hand in its .jar or its .class files."])
        if faults:
            return " ".join([*faults, *[_HAND_IN] * (len(faults) > len(project.unreadable))])
        if not others:
            return f"{f'{min(project.opened)} is empty' if project.opened else 'Nothing was handed in'}. {_HAND_IN}"
        if not any(project.files[name].size for name in others):
            return (
                f"{some_of(others)} {'is' if len(others) == 1 else 'are'} empty. Save your work, and hand it in again."
            )
        return f"There is no robot in {some_of(others)}. Hand in the .py file that has `class MyRobot(Robot):`."

    def _ignored(self, used: Sequence[str]) -> dict[str, str]:
        project, unused = self._project, self._project.files.keys() - set(used) - self._project.opened
        why = self._why | dict.fromkeys(project.unreadable, "it cannot be unpacked")
        return {name: why.get(name, "") for name in project.files if name in unused}

    def _without(self, reason: str) -> Choice:
        return Choice(reason=reason, ignored=self._ignored([]))

    def _borrowings(self, main: str) -> tuple[str, ...]:
        """What the teacher should know of a score that may not be the student's own."""
        if origin := self._origin(main):
            return (f"It is an unchanged copy of {origin if origin == STARTER else f'the bundled {origin}'}.",)
        borrowers = [name for name in self._modules(main) if self._project.code(name).line_of_borrowing()]
        return tuple(f"{name} imports a bundled robot." for name in borrowers[:1])

    def _taking(self, main: str) -> Choice:
        project, file_name = self._project, posixpath.basename(main)
        if suffix_of(main) == ".jar":
            places, used, place = {main: file_name}, [main], file_name
        elif suffix_of(main) == ".class":  # its package's folders must stay above it
            places = {name: name for name in project.files if suffix_of(name) in (".class", ".properties")}
            used, place = list(places), main
        else:
            modules = self._modules(main)
            codes = [project.code(module) for module in modules]
            beside = project.data_beside(main, codes)
            data = [name for name in beside if suffix_of(name) != ".py" and name != main]
            used = modules + [name for name in data if any(code.mentions(posixpath.basename(name)) for code in codes)]
            places, place = beside | project.needs(main) | {main: file_name}, file_name
        faults = (f"{name} {fault}" for name in self._modules(main) if (fault := project.code(name).encoding_fault()))
        # Where two files want one place, a module that is imported comes last, and wins.
        layout = {places[name]: project.files[name] for name in sorted(places, key=set(used).__contains__)}
        check_total(len(layout), sum(file.size for file in layout.values()), main)
        return Choice(
            main,
            next(faults, ""),
            tuple(name for name in used if name != main),
            self._ignored(used),
            self._borrowings(main),
            self._essence(main),
            layout=layout,
            main=place,
        )


def _is_on_the_side(name: str) -> bool:
    return bool(_SIDE_FOLDERS.search(name) or _TOOLING.search(name))
