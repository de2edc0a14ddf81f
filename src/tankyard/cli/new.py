"""`tankyard new`."""

import keyword
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tankyard
from tankyard.cli import options
from tankyard.cli.output import say, show, show_json
from tankyard.entrants.new_robot import COMPILED_TEMPLATE, TEMPLATE
from tankyard.errors import SettingError, WriteError
from tankyard.interrupts import uninterrupted
from tankyard.system import system
from tankyard.text import snake_case


def new(
    name: Annotated[str, Argument(metavar="NAME", help="Such as MyRobot, my_robot or robots/my_robot.py.")],
    original: Annotated[
        str | None, Option("--from", metavar="ROBOT", help="Start from a copy of this bundled robot, such as Surfer.")
    ] = None,
    compiled: Annotated[bool, Option("--compiled", help="Write a CompiledRobot, which runs as machine code.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write a robot to start from."""
    if compiled and original is not None:
        raise SettingError("--from copies a robot as it is, so it cannot go with --compiled. Leave one of them out.")
    given = Path(name.strip())
    words = re.split(r"[\s_-]+", given.stem if given.suffix.lower() == ".py" else given.name)
    class_name = "".join(word[:1].upper() + word[1:] for word in words)
    if not class_name.isidentifier() or keyword.iskeyword(class_name):
        raise SettingError(f"{name!r} cannot name a robot. Use letters and digits, starting with a letter: MyRobot.")
    if class_name in tankyard.__all__:
        class_name = f"My{class_name}"
    path = given if given.suffix.lower() == ".py" else given.with_name(f"{snake_case(class_name)}.py")
    if _is_a_module(path.stem, path.parent):
        own = path.with_name(f"my_{path.name}")
        clash = f"A file called {path.name} would hide Python's module {path.stem.lower()} from every program beside it"
        if path == given:
            raise SettingError(f"{clash}. Choose another name, such as {own}.")
        say(f"{clash}, so yours is {own.name}.")
        path = own
    template = COMPILED_TEMPLATE if compiled else TEMPLATE
    code = template.format(name=class_name) if original is None else _copy_of(original, class_name)
    if not isinstance(code, str):
        path = path.with_suffix("")
    path.parent.mkdir(parents=True, exist_ok=True)
    with uninterrupted():
        _write(path, code)
    if as_json:
        show_json({"name": class_name, "path": str(path)})
    else:
        show(f"Wrote {path}. See it fight:\n\n    tankyard battle {system.quote(path)} Spinner --watch")


def _is_a_module(name: str, folder: Path) -> bool:
    """Of the standard library or of an installed package, in any letter case, which some disks ignore."""
    libraries = [place for place in sys.path if Path(place).resolve() not in (Path.cwd(), folder.resolve())]
    known = {module.lower() for module in sys.stdlib_module_names} | {"tankyard"}
    return name.lower() in known or ("." not in name and bool(PathFinder.find_spec(name.lower(), libraries)))


def _write(path: Path, code: str | dict[str, str]) -> None:
    """A file, or a folder of them: all or nothing."""
    import shutil

    from tankyard.files import write_whole

    try:
        path.touch(exist_ok=False) if isinstance(code, str) else path.mkdir()
    except FileExistsError:
        raise SettingError(f"{path} already exists, and was left as it is. Choose another name.") from None
    try:
        for name, text in ({"": code} if isinstance(code, str) else code).items():
            write_whole(path / name, text.encode())
    except WriteError:
        path.unlink() if isinstance(code, str) else shutil.rmtree(path)
        raise


def _copy_of(bundled: str, class_name: str) -> str | dict[str, str]:
    """Its code or, if it has several files, each one's name to its code."""
    from importlib.resources import files

    from tankyard.samples import BUNDLED

    singles = {name: members[0] for name, members in BUNDLED.items() if len(members) == 1}
    member = next((member for name, member in singles.items() if name.lower() == bundled.strip().lower()), None)
    if not member:
        raise SettingError(f"--from takes one of {', '.join(singles)}, not {bundled!r}.")
    module, _, old_name = member.partition(":")
    package, _, main = module.rpartition(".")
    folder = files("tankyard.samples") / package
    code = (folder / f"{main}.py").read_text("utf-8")
    if class_name != old_name and re.search(rf"^(class |from .* import .*\b)?{class_name}\b", code, re.MULTILINE):
        raise SettingError(f"{old_name} has a {class_name} of its own. Choose another name.")
    code = code.replace(f"class {old_name}(", f"class {class_name}(")
    if not package:
        return code
    texts = {file.name: file.read_text("utf-8") for file in folder.iterdir() if not file.name.startswith(("_", "."))}
    own = f"from tankyard.samples.{package}"  # the copy's files import each other by their plain names
    return {
        name: text.replace(f"{own}.", "from ").replace(f"{own} ", "")
        for name, text in (texts | {f"{main}.py": code}).items()
    }
