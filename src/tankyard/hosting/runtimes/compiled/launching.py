"""What the engine gives a Python robot that may be a compiled one. No robot's code is run."""

import base64
import dataclasses
from collections.abc import Callable
from pathlib import Path

from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.compiled import code_cache
from tankyard.protocol.setup import Program
from tankyard.robot.compiled import COMPILING_MEGABYTES


def with_machine_code(launch: Launch, robot: Path) -> Launch:
    """Its cache, and the kernels that run its turns, which a confined process could not load from ours."""
    if not code_cache.may_be_compiled(robot):
        return launch
    from tankyard.compiling import native
    from tankyard.protocol.batch_compiled import serve_seats
    from tankyard.protocol.handover_compiled import serve_turns

    folder = code_cache.folder_for(robot)
    codes = {each.__name__: native.object_file(each) for each in (serve_turns, serve_seats)}
    kernels = {name: base64.b64encode(code).decode() for name, code in codes.items()}
    options = {**launch.program.options, "code_folder": str(folder or ""), "kernels": kernels}
    program = dataclasses.replace(launch.program, options=options)
    readable = [*launch.readable, *filter(None, [folder])]
    preload = f"{__package__}.preloading" * (launch.memory_limit >= COMPILING_MEGABYTES * 2**20)
    return dataclasses.replace(launch, program=program, readable=readable, preload=preload)


def bind_kernel(name: str, program: Program, address: int) -> Callable[[], int] | None:
    """Where the robot runs: one of those kernels, ready to be called on this memory. None if it was not sent."""
    from tankyard.compiling import native

    code = program.options.get("kernels", {}).get(name)
    return native.bind_object(base64.b64decode(code), name, address) if code else None
