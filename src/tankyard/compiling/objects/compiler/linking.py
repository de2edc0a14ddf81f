"""Making one object file of all a session's functions. They are optimised once, together, so the time grows gently."""

from collections.abc import Collection
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary

from tankyard.compiling import native
from tankyard.compiling.objects.compiler.kinds import BYTES, INT64

_INLINING_THRESHOLD = 500  # twice the usual, as the paths for errors make a small function look large


class Library(JITCodeLibrary):  # type: ignore[misc]
    """It only gathers."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def object_code(self, entries: Collection[str]) -> bytes:
        module, machine = self._final_module, native.target_machine(*native.host())
        self.add_ir_module(_counting(self.create_ir_module("counting")))
        for library in dict.fromkeys(self._linking_libraries):
            module.link_in(library._get_module_for_linking(), preserve=True)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        _hide(module, entries)
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.inlining_threshold = _INLINING_THRESHOLD
        passes = llvm.create_pass_builder(machine, options)
        passes.getModulePassManager().run(module, passes)
        return bytes(machine.emit_object(module))


def _counting(module: Any) -> Any:
    """In place of Numba's counting of references, which is atomic and never inlined. One thread has these objects.

    Numba's pass that prunes the counting is not used: it takes no account of a call that drops a field's reference.
    """
    kind = ir.FunctionType(ir.VoidType(), [BYTES])
    names = "NRT_incref", "NRT_decref", "count_down", "NRT_MemInfo_call_dtor"
    increase, decrease, count_down, destroy = (ir.Function(module, kind, name) for name in names)

    def add(builder: Any, amount: int) -> Any:
        count = builder.bitcast(builder.function.args[0], INT64.as_pointer())
        builder.store(total := builder.add(builder.load(count), INT64(amount)), count)
        return total

    for function in increase, decrease:
        function.attributes.add("alwaysinline")
        builder = ir.IRBuilder(function.append_basic_block())
        with builder.if_then(cgutils.is_not_null(builder, function.args[0])):
            add(builder, 1) if function is increase else builder.call(count_down, function.args)
        builder.ret_void()
    count_down.attributes.add("noinline")
    builder = ir.IRBuilder(count_down.append_basic_block())
    with builder.if_then(cgutils.is_null(builder, add(builder, -1))):
        builder.call(destroy, count_down.args)
    builder.ret_void()
    return module


def _hide(module: Any, exported: Collection[str]) -> None:
    for value in *module.functions, *module.global_variables:
        if not (value.is_declaration or value.name in exported or value.name.startswith("llvm.")):
            value.linkage = "internal"
