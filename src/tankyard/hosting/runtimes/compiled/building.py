"""A robot's machine code: from this process's memory, from the cache, or else from the compiler."""

import dis
import functools
import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite

import tankyard
from tankyard.compiling import native
from tankyard.compiling.objects.dialect import NoSourceError, RefusalError
from tankyard.compiling.objects.numba_runtime import numba_folder
from tankyard.compiling.objects.program import Program
from tankyard.compiling.objects.reach import Reach, digest_of_files
from tankyard.compiling.objects.survey import Survey
from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.compiled import code_cache
from tankyard.hosting.runtimes.compiled.context import CompiledContext
from tankyard.hosting.runtimes.compiled.dialect import COMPILED_EVENTS, STAND_INS, dialect_for, field_for_param
from tankyard.hosting.runtimes.compiled.turn import make_turn
from tankyard.robot.authors_code import authors_members
from tankyard.robot.compiled import COMPILING_MEGABYTES, CompiledRobot
from tankyard.robot.events import RobotStatus
from tankyard.robot.inspection import CALLED_METHODS, overrides
from tankyard.robot.runtime.contexts import RobotContext

_OUR_SOURCES = "compiling hosting/runtimes/compiled robot protocol engine/events.py layout.py rules.py".split()
_MOST_REMEMBERED = 16
_remembered: dict[str, bytes] = {}


def params_of(context: RobotContext) -> dict[str, Any]:
    """As fields. `dict.items` does not count as the robot's having read them."""
    return {field_for_param(name): value for name, value in dict.items(context.battle.params)}


def build(robot: CompiledRobot, context: RobotContext) -> tuple[Program, list[str]]:
    """With the files that its lines are in."""
    reach = Reach(type(robot))
    survey = Survey(robot, reach, STAND_INS, {CompiledContext: params_of(context)})
    reach.note(toolchain())
    key, setup = reach.digest, context.battle.setup
    if stored := _remembered.get(key) or code_cache.read(key, setup.program):
        program = Program.from_bytes(stored, reach)
    else:
        _check_memory()
        known = len(reach.classes), len(reach.sources)
        with context.link.compiling():
            program = _compile(robot, dict(dict.items(context.battle.params)), reach, survey)
        if (len(reach.classes), len(reach.sources)) != known:  # it uses code that the key does not cover
            return program, list(reach.sources)
        stored = program.to_bytes(reach)
        code_cache.write(key, stored, context.link)
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    _remembered[key] = stored
    return program, list(reach.sources)


def _check_memory() -> None:
    """LLVM ends the process when it runs out."""
    if sys.platform == "linux":
        import resource

        if 0 < resource.getrlimit(resource.RLIMIT_AS)[0] < COMPILING_MEGABYTES * 2**20:
            raise MemoryError


@functools.cache
def toolchain() -> object:
    ours = (Path(tankyard.__file__).parent / place for place in _OUR_SOURCES)
    return digest_of_files(*ours, numba_folder() / "_version.py"), llvmlite.__version__, sys.version, native.host()


def _needs_no_python_between_rounds(robot: CompiledRobot) -> bool:
    """So `start` may only set numbers and give orders, which means the same compiled."""
    start, compiled = type(robot).start, {each.handler for each in COMPILED_EVENTS} - {"on_status"}
    if not isinstance(start, FunctionType) or any(
        overrides(robot, name) for name in CALLED_METHODS - compiled - {"run"}
    ):
        return False
    numbers = {name for name, value in (start.__globals__ | vars(robot)).items() if type(value) in (int, float, bool)}
    orders = {name for name in dir(CompiledRobot) if name.startswith("set_")}
    ours = {*orders, *RobotStatus.__match_args__, "math", *dir(math)} - authors_members(type(robot)).keys()
    has_power = any(step.argrepr.startswith(("**", "<<")) for step in dis.get_instructions(start))  # ints have limits
    return set(start.__code__.co_names) <= numbers | ours and not has_power


def _compile(robot: CompiledRobot, params: Mapping[str, Any], reach: Reach, survey: Survey) -> Program:
    from tankyard.compiling.objects.compiler.session import Entry, compile_program

    cls = type(robot)
    handlers = {each: getattr(cls, each.handler) for each in COMPILED_EVENTS if overrides(cls, each.handler)}
    entries: dict[str, Entry] = {"tick": (cls.tick, None)}
    entries |= {each.handler: (handler, each) for each, handler in handlers.items()}

    def compile_with(start: Callable[..., None] | None) -> Program:
        entries["turn"] = make_turn(cls.tick, handlers, start), None
        return compile_program(cls, entries, reach, survey, dialect_for(cls, params))

    try:
        if _needs_no_python_between_rounds(robot):
            with suppress(RefusalError):  # it may be for `start`, which need not be compiled
                return compile_with(cls.start)
        return compile_with(None)
    except NoSourceError:
        raise
    except RefusalError as refusal:
        lines = reach.sources.get(refusal.file, "").split("\n")[refusal.line - 1 : refusal.line]
        place = f"{refusal.file}, line {refusal.line}" if refusal.file else f"{cls.__name__} cannot be compiled"
        raise RobotLoadError("\n    ".join([f"{place}: {refusal.reason}", *map(str.strip, lines)])) from refusal
