#!/usr/bin/env python3
"""Gives `dotbench explain` honest results, arbitrary wrong values and planted mistakes, and prints
how often its verdict is right. PyTorch's results are among the honest ones if it is installed.

Status 0 means that all three targets are met.
"""

import argparse
import importlib
import importlib.util
import itertools
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
# For each length: the inputs, and the arbitrary values that each gets.
PLAN = {100: (96, 30), 1000: (96, 30), 10**4: (48, 30), 10**5: (48, 20), 10**6: (12, 10)}
PLAN |= {10**7: (2, 6), 2**25: (3, 6)}
# A wrong value counts if it is this many times as far off as any honest one, sorted sums apart.
MARGIN = 3
OPS = ["dot", "sum", "asum", "nrm2"]
ACCUMULATORS = {"f32": "f4", "f64": "f8", "f16": "f4", "bf16": "f4", "c64": "c8", "c128": "c16"}

Array = NDArray[Any]


def rounded(values: Any, to: str) -> Array:
    """The nearest numbers of f16, bf16 or tf32, held in float32 or complex64."""
    array: Array = np.atleast_1d(values).astype("c8" if np.iscomplexobj(values) else "f4")
    if to == "f16":
        return array.view("f4").astype("f2").astype("f4").view(array.dtype)
    dropped = 16 if to == "bf16" else 13
    bits = array.view("u4")
    nearest = bits + (2 ** (dropped - 1) - 1) + (bits >> dropped & 1)
    return np.asarray(nearest >> dropped << dropped).view(array.dtype)


def in_lanes(terms: Array, lanes: int) -> Any:
    rows = np.concatenate([terms, np.zeros(-len(terms) % lanes, terms.dtype)]).reshape(-1, lanes)
    return np.cumsum(rows, axis=0)[-1].sum()


@dataclass
class Case:
    op: str
    type: str
    x: Array  # In the accumulator's format, as is y.
    y: Array
    flags: list[str] = field(default_factory=list)

    @property
    def is_narrow(self) -> bool:
        return self.type.endswith("f16")

    def terms(self, x: Array | None = None, y: Array | None = None) -> Array:
        x, y = (self.x if x is None else x), (self.y if y is None else y)
        if self.op in ("dot", "sum"):
            return x * y if self.op == "dot" else x
        parts = [x.real, x.imag] if np.iscomplexobj(x) else [x]
        return np.asarray(sum(np.abs(part) if self.op == "asum" else part * part for part in parts))

    def finish(self, total: Any) -> Any:
        return np.sqrt(total) if self.op == "nrm2" else total

    def save(self, folder: Path) -> list[str]:
        paths = []
        for name, array in [("x", self.x), ("y", self.y)][: 2 if self.op == "dot" else 1]:
            if self.type == "bf16":
                array = (array.view("u4") >> 16).astype("u2").view("V2")
            paths.append(str(folder / f"{name}.npy"))
            np.save(paths[-1], array.astype("f2") if self.type == "f16" else array)
        return paths


@dataclass
class Claim:
    kind: str  # honest, arbitrary or planted
    name: str
    value: Any
    digits: int = 17

    def text(self) -> str:
        parts = [self.value.real, self.value.imag] if np.iscomplexobj(self.value) else [self.value]
        return " ".join(f"{float(part):.{self.digits - 1}e}" for part in parts)


def make_case(op: str, type_: str, signed: bool, n: int, rng: np.random.Generator) -> Case:
    def draw() -> Array:
        count = 2 * n if type_.startswith("c") else n
        values = rng.standard_normal(count) if signed else rng.random(count)
        if type_.endswith("f16"):
            return rounded(values, type_)
        return (values.view("c16") if count > n else values).astype(ACCUMULATORS[type_])

    return Case(op, type_, draw(), draw())


def library_results(case: Case, library: Any, x: Any, y: Any) -> Iterator[Any]:
    """NumPy and PyTorch spell these alike."""
    if case.op == "dot":
        yield from [library.dot(x, y), (x * y).sum(), library.einsum("i,i->", x, y)]
        yield (x[None, :] @ y[:, None])[0, 0]
    elif case.op == "sum":
        yield from [x.sum(), library.dot(x, library.ones_like(x))]
    elif case.op == "asum":
        yield (abs(x.real) + abs(x.imag) if case.type.startswith("c") else abs(x)).sum()
    else:
        yield from [library.linalg.norm(x), library.sqrt((abs(x) ** 2).sum())]


def honest_claims(case: Case, rng: np.random.Generator) -> Iterator[Claim]:
    if case.type != "bf16":
        x, y = (a.astype("f2") if case.type == "f16" else a for a in (case.x, case.y))
        yield from (Claim("honest", "NumPy", v) for v in library_results(case, np, x, y))
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        dtype = {"f16": torch.float16, "bf16": torch.bfloat16}.get(case.type)
        x, y = (torch.from_numpy(a).to(dtype=dtype) for a in (case.x, case.y))
        for value in library_results(case, torch, x, y):
            yield Claim("honest", "PyTorch", value.item())

    terms = case.terms()
    totals = [("loops and lanes", in_lanes(terms, lanes)) for lanes in (1, 3, 4, 8, 24, 640)]
    totals.append(("loops and lanes", in_lanes(rng.permutation(terms), 1)))
    pieces = [in_lanes(piece, 1) for piece in np.array_split(terms, 6)]
    totals.append(("loops and lanes", np.sum(pieces)))
    if not np.iscomplexobj(terms):
        rising = np.sort(terms)
        sums = [in_lanes(rising, 1), in_lanes(rising[::-1], 1), rising.sum()]
        totals += [("sorted terms", total) for total in sums]
    for name, total in totals:
        value = case.finish(total)
        if case.is_narrow and rng.random() < 0.5:
            value = rounded(value, case.type)[0]
        yield Claim("honest", name, value, int(rng.choice([17, 17, 6])))


def arbitrary_claims(case: Case, exact: Any, count: int, rng: np.random.Generator) -> list[Claim]:
    claims = []
    for turn in range(count):
        near = 1 + rng.choice([-1, 1]) * 10 ** -rng.uniform(0, 3)
        value = (exact * (near if turn % 2 else 10 ** rng.uniform(-8, 3))).astype(exact.dtype)
        if case.is_narrow and turn % 3 == 0:
            value = rounded(value, case.type)[0]
        name = "off by 0.1% to 100%" if turn % 2 else "of any size"
        claims.append(Claim("arbitrary", name, value, int(rng.choice([17, 17, 6]))))
    return claims


def wrong_terms(case: Case, rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    terms = case.terms()
    n = len(terms)
    block = int(rng.choice([size for size in (32, 64, 128, 256, 512, 1024) if size < n]))
    yield "dropped_tail", terms[: (n - 1) // block * block]
    yield "race_kept_one_product", rng.choice(terms[-1024:], 1)  # The last block writes last.
    yield "race_kept_one_per_block", terms[::block]
    yield "padding_counted", np.concatenate([terms, np.ones(-n % block, terms.dtype)])
    threads = int(rng.choice([size for size in (100, 250, 500, 1000) if size <= n]))
    yield "dropped_partial_warp", terms[np.arange(n) % threads < threads // 32 * 32]
    if case.type in ("f32", "c64"):
        for to in ("tf32", "bf16", "f16"):
            yield f"inputs_rounded_to_{to}", case.terms(rounded(case.x, to), rounded(case.y, to))
    yield "terms_repeated", np.concatenate([terms, terms[(n - 1) // block * block :]])
    if case.op == "dot" and np.iscomplexobj(terms):
        yield "wrong_conjugate", case.terms(case.x.conj())


def planted_claims(case: Case, rng: np.random.Generator) -> Iterator[tuple[Claim, Any]]:
    """Each with the value that the mistake alone would give, without any rounding."""
    for name, terms in wrong_terms(case, rng):
        total = [terms.sum(), in_lanes(terms, 1), in_lanes(terms, 48)][rng.integers(3)]
        wide = terms.sum(dtype=np.clongdouble if np.iscomplexobj(terms) else np.longdouble)
        yield Claim("planted", name, case.finish(total)), case.finish(wide)

    terms = case.terms()
    calls = int(10 ** rng.uniform(0.31, 3))
    values = {"result_not_cleared": case.finish(in_lanes(np.full(calls, terms.sum()), 1))}
    if case.type in ("f64", "c128"):
        x, y = (a.astype("c8" if case.type == "c128" else "f4") for a in (case.x, case.y))
        values["single_precision"] = case.finish(case.terms(x, y).sum())
    if case.type in ("f32", "f16"):
        values["narrow_accumulator"] = case.finish(in_lanes(terms.astype("f2"), 1))
    if case.type in ("f32", "f64") and np.trunc(terms).sum() != 0:
        values["integer_accumulator"] = case.finish(np.trunc(terms).sum())
    yield from ((Claim("planted", name, value), value) for name, value in values.items())


def claims_for(case: Case, arbitrary: int, rng: np.random.Generator) -> list[Claim]:
    wide = np.clongdouble if np.iscomplexobj(case.x) else np.longdouble
    exact = case.finish(case.terms(case.x.astype(wide), case.y.astype(wide)).sum())
    # A result that overflows f16 is no honest result.
    claims = [claim for claim in honest_claims(case, rng) if np.isfinite(claim.value)]
    rounding = MARGIN * max(abs(c.value - exact) for c in claims if c.name != "sorted terms")
    for claim, unrounded in planted_claims(case, rng):
        if np.isfinite(claim.value) and abs(unrounded - exact) > rounding:
            claims.append(claim)
    wrong = arbitrary_claims(case, exact.astype(case.terms().dtype), arbitrary, rng)
    return claims + [c for c in wrong if np.isfinite(c.value) and abs(c.value - exact) > rounding]


def special_cases(n: int, rng: np.random.Generator) -> Iterator[tuple[Case, list[Claim]]]:
    """Mistakes that need their own data or flags."""
    for type_, power in [("f32", 25), ("f64", 180)]:
        x, y = rng.standard_normal((2, n)).astype(ACCUMULATORS[type_])
        for name, scale in [("squares_overflow", 10.0**power), ("squares_underflow", 0.1**power)]:
            case = Case("nrm2", type_, x * scale, y)
            yield case, [Claim("planted", name, np.sqrt(case.terms().sum()))]
        case = Case("dot", type_, x, y, ["--incx", "2", "--incy", "2"])
        yield case, [Claim("planted", "ignored_stride", case.terms()[: (n + 1) // 2].sum())]
    x, y = rng.integers(0, 10**5, (2, n), dtype="i4")
    yield Case("dot", "f64", x, y), [Claim("planted", "integer_wrap", x @ y)]


def explain(binary: Path, case: Case, claims: list[Claim]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.json"
        command = [str(binary), "explain", *case.save(Path(folder)), "--op", case.op, *case.flags]
        command += ["--variant", "cpu_tuned", "--device", "cpu", "--threads", "1"]
        command += ["--out", str(out), *(f"--got={claim.text()}" for claim in claims)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            print(f"dotbench ended with status {done.returncode}:", done.stderr, file=sys.stderr)
            sys.exit(2)
        return dict(json.loads(out.read_text()))


def is_right(claim: Claim, found: dict[str, Any], exact: complex) -> bool:
    mistake = found.get("mistake")
    stalled = mistake == "sum_stopped_growing" and abs(claim.value) < 0.99 * abs(exact)
    if claim.kind == "honest":
        return stalled or found["verdict"] in ("exact", "rounding")
    if claim.kind == "arbitrary":
        return mistake is None
    # Two mistakes may give the same value, as TF32 and f16 do.
    named = [mistake, *(other["cause"] for other in found["also_fits"] if other["convincing"])]
    return claim.name in named or (stalled and claim.name == "narrow_accumulator")


def cases_of(length: int, seed: int, share: float) -> Iterator[tuple[Case, list[Claim]]]:
    rng = np.random.default_rng([seed, length])
    inputs, arbitrary = PLAN[length]
    kinds = list(itertools.product(OPS, ACCUMULATORS, [False, True]))
    rng.shuffle(kinds)
    if length > 10**6:  # Where sums in float go wrong.
        kinds = [("dot", "f32", False), ("nrm2", "f32", False), ("sum", "bf16", True)]
    for op, type_, signed in itertools.islice(itertools.cycle(kinds), round(share * inputs)):
        n = length if length > 10**6 else length + int(rng.integers(length // 2))
        case = make_case(op, type_, signed, n, rng)
        yield case, claims_for(case, arbitrary, rng)
    if length <= 10**6:
        yield from special_cases(length, rng)


def print_table(tried: Counter[tuple[str, str]], missed: Counter[tuple[str, str]]) -> bool:
    """True if every target is met."""
    targets = {
        "honest": ("Honest results, not called `exact` or `rounding`", 1 / 200),
        "arbitrary": ("Arbitrary wrong values, given a mistake's name", 1 / 200),
        "planted": ("Planted mistakes, not named", 1 / 20),
    }
    print("| Values | Tried | Misjudged | Share | Target |\n|---|---:|---:|---:|---:|")
    met = True
    for kind, (title, target) in targets.items():
        keys = sorted(key for key in tried if key[0] == kind)
        total, wrong = sum(tried[key] for key in keys), sum(missed[key] for key in keys)
        print(f"| **{title}** | {total:,} | {wrong} | {wrong / total:.2%} | ≤ {target:.1%} |")
        for key in keys:
            name = f"`{key[1]}`" if kind == "planted" else key[1]
            print(f"| {name} | {tried[key]:,} | {missed[key]} | | |")
        met = met and wrong <= target * total
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/dotbench")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest", type=int, default=max(PLAN), help="leave out longer inputs")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of inputs")
    options = parser.parse_args()
    if options.longest < min(PLAN) or options.share * PLAN[min(PLAN)][0] < 1:
        parser.error("--longest and --share leave no input")

    tried: Counter[tuple[str, str]] = Counter()
    missed: Counter[tuple[str, str]] = Counter()
    np.seterr(all="ignore")
    for length in (length for length in PLAN if length <= options.longest):
        for case, claims in cases_of(length, options.seed, options.share):
            explained = explain(options.binary, case, claims)
            exact = complex(*map(float.fromhex, explained["exact"]))
            for claim, found in zip(claims, explained["got"], strict=True):
                tried[claim.kind, claim.name] += 1
                if is_right(claim, found, exact):
                    continue
                missed[claim.kind, claim.name] += 1
                what = f"{case.op} {case.type} n={len(case.x)}, {claim.kind} {claim.name}"
                verdict = found.get("mistake", found["verdict"])
                print(f"{what} {claim.text()}: {verdict}: {found['reason']}", file=sys.stderr)
    return 0 if print_table(tried, missed) else 1


if __name__ == "__main__":
    sys.exit(main())
