"""Making one object file of all a session's functions. They are optimised once, together, so the time grows gently."""

from collections.abc import Collection
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary

from tankyard.compiling import native

# In place of Numba's, which are atomic and never inlined. Only one thread has these objects.
# Numba's pass that prunes them is not used: it takes no account of a call that drops a field's reference.
_COUNTING = """
declare void @NRT_MemInfo_call_dtor(ptr)

define void @NRT_incref(ptr %owner) alwaysinline {
  %none = icmp eq ptr %owner, null
  br i1 %none, label %done, label %count
count:
  %old = load i64, ptr %owner
  %new = add i64 %old, 1
  store i64 %new, ptr %owner
  br label %done
done:
  ret void
}

define void @NRT_decref(ptr %owner) alwaysinline {
  %none = icmp eq ptr %owner, null
  br i1 %none, label %done, label %count
count:
  call void @release(ptr %owner)
  br label %done
done:
  ret void
}

define internal void @release(ptr %owner) noinline {
  %old = load i64, ptr %owner
  %new = sub i64 %old, 1
  store i64 %new, ptr %owner
  %last = icmp eq i64 %new, 0
  br i1 %last, label %free, label %done
free:
  call void @NRT_MemInfo_call_dtor(ptr %owner)
  br label %done
done:
  ret void
}
"""


class Library(JITCodeLibrary):  # type: ignore[misc]
    """It only gathers."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def object_code(self, entries: Collection[str]) -> bytes:
        module, machine = self._final_module, native.target_machine(*native.host())
        for library in dict.fromkeys(self._linking_libraries):
            module.link_in(library._get_module_for_linking(), preserve=True)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        counting = llvm.parse_assembly(_COUNTING)
        counting.triple, counting.data_layout = module.triple, module.data_layout
        module.link_in(counting)
        _hide(module, entries)
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
        passes.getModulePassManager().run(module, passes)
        return bytes(machine.emit_object(module))


def _hide(module: Any, exported: Collection[str]) -> None:
    for value in *module.functions, *module.global_variables:
        if not (value.is_declaration or value.name in exported or value.name.startswith("llvm.")):
            value.linkage = "internal"
