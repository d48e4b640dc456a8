"""The program's commands for a function in memory, which goes to the worker as a pickle."""

import linecache
import marshal
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from dotbench import _fork_server, _kernel, _program

# The arguments of triton.jit that change a kernel's code.
JIT_OPTIONS = {"do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline"}


@dataclass(frozen=True, repr=False)
class CheckReport:
    """`results` has the rows of `dotbench check --out`. It is true if none of them failed."""

    text: str
    results: list[dict[str, Any]]

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [row for row in self.results if row["status"] not in ("pass", "skipped")]

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text


def module_off_the_path(function: Callable[..., Any]) -> ModuleType | None:
    """Its module, if the worker could not import that, as with pytest's --import-mode=importlib."""
    if not isinstance(function, FunctionType) or function.__module__ in (None, "__main__"):
        return None
    is_found = PathFinder.find_spec(function.__module__.partition(".")[0])
    return None if is_found else sys.modules.get(function.__module__)


def save(kernels: list[_kernel.Declaration], path: Path) -> None:
    import cloudpickle

    triton = sys.modules.get("triton")

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # It holds locks and compiled code, so it is made anew.
            if triton and isinstance(value, triton.JITFunction):
                options = {key: kept for key, kept in vars(value).items() if key in JIT_OPTIONS}
                return partial(triton.jit, **options), (value.fn,)
            # cloudpickle would drop the name of its file.
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    # A notebook's cells are in no file, and tracebacks and Triton need their text.
    cells = {
        name: (entry[0], None, entry[2], name)
        for name, entry in list(linecache.cache.items())
        if len(entry) == 4 and entry[1] is None
    }
    with path.open("wb") as file:
        pickle.dump(cells, file)
        if by_value := module_off_the_path(kernels[0].function):
            cloudpickle.register_pickle_by_value(by_value)
        try:
            Pickler(file).dump(kernels)
        finally:
            if by_value:
                cloudpickle.unregister_pickle_by_value(by_value)


def restore(path: Path) -> None:
    with path.open("rb") as file:
        linecache.cache.update(pickle.load(file))
        # In place of whatever the modules that it imports declare.
        _kernel.declared[:] = pickle.load(file)


STUB = """from pathlib import Path
from dotbench._check import restore
restore(Path(__file__).with_suffix(".pickle"))
"""


def declarations_of(
    function: Callable[..., Any], options: dict[str, Any]
) -> list[_kernel.Declaration]:
    kernels = [each for each in _kernel.declared if each.function is function]
    if kernels and options:
        raise TypeError("this function has @dotbench.kernel(...), so put the options there")
    return kernels or _kernel.declarations(function, **options)


def run_with(
    kernels: list[_kernel.Declaration], arguments: list[str]
) -> tuple[str, dict[str, Any]]:
    """Runs a command with these in place of a file's kernels."""
    search_path = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    environment = os.environ | {"DOTBENCH_PYTHON": sys.executable, "PYTHONPATH": search_path}
    with tempfile.TemporaryDirectory(prefix="dotbench-") as folder:
        stub = Path(folder, "checked_function.py")
        stub.write_text(STUB)
        save(kernels, stub.with_suffix(".pickle"))
        arguments = [*arguments, "--kernel", str(stub)]
        with _fork_server.serving(environment, kernels[0].arrays) as (environment, descriptor):
            return _program.run(arguments, Path(folder), environment, [descriptor])


def check(function: Callable[..., Any], /, **options: Any) -> CheckReport:
    """Tries a kernel on every edge case of `dotbench check`, and names the likely mistake.

    The function has `@dotbench.kernel(...)`, or `options` are that decorator's arguments. It runs
    in another process, so a crash or a hang is a finding like any other.
    """
    text, found = run_with(declarations_of(function, options), ["check"])
    # The file that this command names is gone.
    lines = [line for line in text.splitlines() if not line.startswith("  repeat with ")]
    return CheckReport("\n".join(lines), found["results"])
