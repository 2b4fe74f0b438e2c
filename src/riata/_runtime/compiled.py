"""How kernels are compiled, and how they call BLAS and LAPACK.

Kernels release the GIL and never start threads of their own, so they are safe under fork, joblib
and Dask. They use plain loops and scratch space owned by the caller, which keeps the first
compilation short. So does x * x, since ** is one more function to compile.
"""

import os
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, event, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import get_cython_function_address, intrinsic

from riata._runtime import kernel_cache, lanes
from riata._runtime.arrays import Floats
from riata._runtime.progress import compilation

Given = ParamSpec("Given")
Result = TypeVar("Result")

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Kernels never allocate. Leaving out the support for that, and the C entry point, shortens the
    # first compilation.
    "_nrt": False,
    "no_cfunc_wrapper": True,
    # Sums may be reordered and fused, so that they vectorise. Infinity and NaN keep their meaning.
    "fastmath": {"reassoc", "contract"},
}

for _library, _routines in (("blas", "dgemm dgemv dsyrk dtrsm dtrsv"), ("lapack", "dpotrf")):
    for _name in _routines.split():
        _address = get_cython_function_address(f"scipy.linalg.cython_{_library}", _name)
        binding.add_symbol(f"riata_{_name}", _address)


class _Stopwatch(event.Listener):  # type: ignore[misc]
    """Tells the progress display when Numba compiles one of Riata's functions."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("riata."):
            compilation.start()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"].py_func.__module__.startswith("riata."):
            compilation.stop()


event.register("numba:compile", _Stopwatch())

# A child that is forked while another thread compiles would wait for that thread for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )

# Files are hashed as they are imported, since an upgrade may replace them while a program runs.
for _module in (__name__, kernel_cache.__name__, lanes.__name__):
    kernel_cache.source_hash(_module)


def _compiled(function: Callable[Given, Result], **changes: Any) -> Callable[Given, Result]:
    kernel_cache.source_hash(function.__module__)
    dispatcher: Callable[Given, Result] = numba.njit(**_OPTIONS | changes)(function)
    return dispatcher


def kernel(function: Callable[Given, Result], **changes: Any) -> Callable[Given, Result]:
    """Compile a function on its first call, and keep the machine code on disk."""
    dispatcher = _compiled(function, **changes)
    dispatcher._cache = kernel_cache.KernelCache(dispatcher)  # type: ignore[attr-defined]
    return dispatcher


def ordered_kernel(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Compile a kernel whose sums must be taken in the order written, as in (x - big) - small."""
    return kernel(function, fastmath={"contract"})


def subkernel(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Compile a function that only kernels call. It needs no Python entry point."""
    return _compiled(function, no_cpython_wrapper=True)


def elementwise(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Compile a function of numbers into the loops that call it, with its sums in order."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True, fastmath={"contract"})


def inlined(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Write a function into its caller. As a subkernel, it would compile its callees once more."""
    return _compiled(function, inline="always")


def suits_kernels(X: Floats) -> bool:
    return bool(X.dtype == np.float64 and X.flags.c_contiguous and X.flags.aligned)


def for_kernels(X: Floats) -> Floats:
    """Return C-ordered float64, always read-only so that each kernel is compiled just once."""
    view: Floats = np.require(X, np.float64, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view


def _fortran(_context: Any, routine: Any, flags: Any, arguments: Any) -> Any:
    """Call a Fortran routine from a kernel: `fortran("dtrsv", "LNN", (n, a, lda, x, 1))`.

    Each letter of `flags` is one leading character argument. Numbers are passed by reference, and
    an array stands for the address of its first element. Fortran sees a C-ordered matrix as its
    transpose. The routine is linked by name, which unlike a ctypes pointer can be cached on disk.
    """
    if not (isinstance(routine, types.Literal) and isinstance(flags, types.Literal)):
        return None

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointers = [
            cgutils.alloca_once_value(builder, ir.IntType(8)(ord(letter)))
            for letter in flags.literal_value
        ]
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[2]), strict=True):
            if isinstance(kind, types.Array):
                pointers.append(context.make_array(kind)(context, builder, value).data)
                continue
            if isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.int32)
            pointers.append(cgutils.alloca_once_value(builder, value))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        name = f"riata_{routine.literal_value}"
        function = cgutils.get_or_insert_function(builder.module, shape, name)
        builder.call(function, [builder.bitcast(each, cgutils.voidptr_t) for each in pointers])

    return types.void(routine, flags, arguments), generate


fortran: Callable[[str, str, tuple[Any, ...]], None] = intrinsic(prefer_literal=True)(_fortran)
