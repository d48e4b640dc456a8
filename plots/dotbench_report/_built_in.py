"""What built_in.json says of dotbench's own variants. Any other variant works without it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from string import Template
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._model import Result


@dataclass(frozen=True)
class BuiltIn:
    color: str = ""
    marker: str = ""
    forward: bool = False  # plots bring it forward, though result files do not feature it
    method: str = ""
    error_law: str = ""  # the way of adding that it stands for in the plots of error
    textbook: bool = False
    code: Mapping[str, str] = field(default_factory=dict)


_TABLE = json.loads(resources.files(__package__).joinpath("built_in.json").read_bytes())
_UNKNOWN = BuiltIn()

VARIANTS = {name: BuiltIn(**entry) for name, entry in _TABLE["variants"].items()}
LADDERS: dict[str, list[str]] = _TABLE["ladders"]
ROW_WISE_OPS: list[str] = _TABLE["row_wise"]


def about(name: str) -> BuiltIn:
    return VARIANTS.get(name, _UNKNOWN)


def line_of_code(result: "Result") -> str:
    name, case = result.variant.name, result.case
    known, on_axis = about(name), "axis" in case.params
    if known.textbook:
        return f"// Copy {name}() from kernels/include/dotbench/gpu/classic/{name}.cuh"
    if not known.code:
        return f"// Call {name} as the file that you gave to --kernel does"
    if isinstance(axes := case.params.get("axis"), str) and "dotbench::" in known.code["*"]:
        return f"// C++ takes one axis. In Python, pass axis=({axes})"
    keys = ["axis"] * on_axis + [f"{case.op} {case.type}", case.op, "*"]
    line = next(known.code[key] for key in keys if key in known.code)
    operands = _TABLE["operands"].get(case.op, _TABLE["operands"]["*"])
    if on_axis:
        operands += f", /*axis=*/{case.params['axis']}"
    if "with_y" in case.params:
        operands = operands.replace("x", "x, y", 1)
    if "ddof" in case.params:
        line = f"{line.removesuffix(');')}, /*ddof=*/{case.params['ddof']});"
    return Template(line).substitute(op=case.op, operands=operands)
