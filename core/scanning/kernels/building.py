"""Compiles a kernel to an object file that needs neither Numba nor Python to run."""

from __future__ import annotations

from importlib import import_module

import llvmlite.binding as llvm

from warre.core.scanning.kernels.primitives import entry_point


def object_file(name: str, symbol: str, machine: llvm.TargetMachine) -> bytes:
    entry = entry_point(import_module(f"{__package__}.{name}").kernel)
    module = llvm.parse_assembly(entry.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == entry.native_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"
    # No kernel raises, so this drops the code that would call into Python to report it.
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(1))
    builder.getModulePassManager().run(module, builder)
    needed = {each.name for each in module.functions if each.is_declaration}
    assert all(each.startswith("llvm.") for each in needed), needed
    return bytes(machine.emit_object(module))
