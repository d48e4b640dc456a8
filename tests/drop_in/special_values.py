"""Prints each BLAS routine's result and floating-point flags on numbers that leave the range."""

import ctypes
import itertools
import sys
from math import inf, nan

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
process, libm = ctypes.CDLL(None), ctypes.CDLL("libm.so.6")
ALL_FLAGS = -1


def vectors(huge, tiny):
    """The special numbers lie first, in the middle of a vector loop, and in its remainder."""
    specials = [[nan], [inf], [inf, nan], [nan, inf], [inf, -inf], [huge], [tiny], [0.1], [2]]
    for special, start in itertools.product(specials, [0, 20, 68]):
        yield [1.0] * start + special + [1.0] * (70 - start - len(special))
    yield from ([value] * 70 for value in (nan, huge, tiny))


def show(name, part, result_type, values):
    parts = 2 if {"c", "z"} & set(name[:2]) else 1
    x = (part * len(values))(*values)
    arguments = [len(values) // parts, x, 1] + [x, 1] * ("dot" in name)
    by_address = [ctypes.byref(ctypes.c_int(a)) if type(a) is int else a for a in arguments]
    is_pair = issubclass(result_type, ctypes.Structure)
    pair = result_type()
    cblas = f"cblas_{name}_sub" if is_pair else f"cblas_{name}"
    for symbol, given in [(f"{name}_", by_address), (cblas, [*arguments, ctypes.byref(pair)])]:
        routine = getattr(process, symbol)
        routine.restype = None if symbol.endswith("_sub") else result_type
        routine(*given)  # The first call also tries out the library's conventions.
        libm.feclearexcept(ALL_FLAGS)
        result = routine(*given)
        flags = libm.fetestexcept(ALL_FLAGS)
        result = pair if result is None else result
        numbers = [result.re, result.im] if is_pair else [result]
        # Few digits, since rounding may differ. A library's underflow to 0 is a rounding too.
        print(symbol, *(f"{0 if abs(n) < 1e-9 else n:.3g}" for n in numbers), flags)


for real, both, part, huge, tiny in [
    ("s", "c", ctypes.c_float, 2.0**100, 2.0**-100),
    ("d", "z", ctypes.c_double, 2.0**1000, 2.0**-1000),
]:
    fields = {"_fields_": [("re", part), ("im", part)]}
    routines = dict.fromkeys([f"{both}dotu", f"{both}dotc"], type("P", (ctypes.Structure,), fields))
    routines |= dict.fromkeys([f"i{real}amax", f"i{both}amax"], ctypes.c_int)
    routines |= {
        real + stem: part for stem in ["dot", "nrm2", "asum", both + "nrm2", both + "asum"]
    }
    for (name, result_type), values in itertools.product(routines.items(), vectors(huge, tiny)):
        show(name, part, result_type, values)
