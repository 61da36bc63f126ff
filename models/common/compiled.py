"""Loops that Numba compiles. Numba is imported when the first one runs, and keeps their machine code on disk.

A kernel can be compiled before its first call if each parameter is annotated as one of the arrays below, `int`,
`float`, `bool` or a random generator. That lets several processes share the compiling after an install.
"""

import fcntl
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, update_wrapper
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, cast, get_args

import numpy as np


class _ArrayKind(NamedTuple):
    dimensions: int
    is_read_only: bool = False


_Scalar = TypeVar("_Scalar", bound=np.generic)
_Function = TypeVar("_Function", bound=Callable[..., Any])

# All are contiguous. Numba takes a read-only array, such as a view of bytes, for another type.
Vector = Annotated[np.ndarray[Any, np.dtype[_Scalar]], _ArrayKind(1)]
Matrix = Annotated[np.ndarray[Any, np.dtype[_Scalar]], _ArrayKind(2)]
Array3D = Annotated[np.ndarray[Any, np.dtype[_Scalar]], _ArrayKind(3)]
ReadOnlyVector = Annotated[np.ndarray[Any, np.dtype[_Scalar]], _ArrayKind(1, True)]
ReadOnlyMatrix = Annotated[np.ndarray[Any, np.dtype[_Scalar]], _ArrayKind(2, True)]

# With the same options everywhere, NumPy's functions are compiled once. The last two leave out work that is of no use.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_KERNELS: list["_Kernel"] = []


def kernel(function: _Function, **options: Any) -> _Function:
    """A compiled function. It releases the GIL, and a division by zero raises no error. `options` are Numba's."""
    _KERNELS.append(compiled := _Kernel(function, _OPTIONS | options))
    return cast(_Function, compiled)


def kernel_part(function: _Function) -> _Function:
    """A function that only kernels call. If its parameters have types, it is compiled once, for those.

    It counts no references, which makes a call cheaper. So it must neither make an array nor return one.
    """
    return cast(_Function, _KernelPart(function))


def compile_kernels(wait: bool) -> bool:
    """Loads or compiles the kernels of all imported modules. Returns whether any was compiled and saved.

    Those that another process is compiling come last, or without `wait` not at all.
    """
    typed = [each for each in _KERNELS if _signature(each.function)]
    longest_first = sorted(typed, key=lambda each: -len(each.function.__code__.co_code))
    taken = [each for each in longest_first if not each.prepare(wait=False)]
    for each in taken if wait else ():
        each.prepare(wait=True)
    return any((stats := _dispatcher(each).stats).cache_misses and stats.cache_path for each in typed)


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return _dispatcher(self)(*arguments)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """Lets other kernels call it."""
        return _dispatcher(self)._numba_type_

    def prepare(self, wait: bool) -> bool:
        """False if it was left to another process."""
        dispatcher = _dispatcher(self)
        with _locked(dispatcher.stats.cache_path, self.function, wait) as is_ours:
            if is_ours:
                dispatcher.compile(_signature(self.function))
            return is_ours


class _KernelPart:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def _numba_type_(self) -> Any:
        return _part_dispatcher(self._function)._numba_type_


def _numba() -> Any:
    return import_module("numba")


@cache
def _dispatcher(compiled: _Kernel) -> Any:
    try:
        return _numba().njit(cache=True, **compiled.options)(compiled.function)
    except RuntimeError:  # Neither the install's folder nor the user's cache folder can be written.
        return _numba().njit(**compiled.options)(compiled.function)


@cache
def _part_dispatcher(function: Callable[..., Any]) -> Any:
    signatures = [signature] if (signature := _signature(function)) else None
    return _numba().njit(signatures, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


@cache
def _signature(function: Callable[..., Any]) -> tuple[Any, ...] | None:
    numba, found = _numba(), []
    for parameter in inspect.signature(function).parameters.values():
        if (annotation := parameter.annotation) in (int, float, bool):
            found.append(numba.from_dtype(np.dtype(annotation)))
        elif annotation is np.random.Generator:
            found.append(numba.typeof(np.random.default_rng()))
        elif hasattr(annotation, "__metadata__"):
            array, kind = get_args(annotation)
            (scalar,) = get_args(get_args(array)[1])
            found.append(numba.types.Array(numba.from_dtype(scalar), kind.dimensions, "C", kind.is_read_only))
        else:
            return None
    return tuple(found)


@contextmanager
def _locked(cache_folder: str | None, function: Callable[..., Any], wait: bool) -> Iterator[bool]:
    """False if another process holds the function's lock. Where no lock can be had, each process compiles."""
    with ExitStack() as stack:
        is_ours = True
        try:
            if cache_folder:
                path = Path(cache_folder, f"{function.__module__}.{function.__name__}.lock")
                fcntl.flock(stack.enter_context(path.open("a")), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            is_ours = not isinstance(error, BlockingIOError)
        yield is_ours
