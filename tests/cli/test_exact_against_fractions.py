"""The correctly rounded variants against Python's fractions, which share no code with them."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction

import pytest
from check_support import check, write_cases


@dataclass(frozen=True)
class Format:
    precision: int
    least: int  # The exponent of the smallest subnormal.
    greatest: int

    def rounded(self, exact):
        """To nearest, ties to even, as round() does for a Fraction."""
        if exact == 0:
            return 0.0
        size = abs(exact)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        unit = Fraction(2) ** max(exponent - self.precision + 1, self.least)
        size = round(size / unit) * unit
        value = math.inf if size >= 2 ** (self.greatest + 1) else float(size)
        return -value if exact < 0 else value

    def number(self, rng, exponent):
        significand = rng.getrandbits(self.precision - 1) + 2 ** (self.precision - 1)
        exponent = min(max(exponent, self.least), self.greatest)
        scale = Fraction(2) ** (exponent - self.precision + 1)
        return self.rounded(rng.choice([-1, 1]) * significand * scale)

    def power(self, exponent, sign=1):
        """Two factors whose product is a power of two, in the format's range or not."""
        return sign * 2.0 ** (exponent // 2), 2.0 ** (exponent - exponent // 2)


F32, F64 = Format(24, -149, 127), Format(53, -1074, 1023)
INPUTS = {"f32": F32, "f64": F64, "f16": Format(11, -24, 15), "bf16": Format(8, -133, 127)}


def plain(rng, form):
    return [(form.number(rng, -2), form.number(rng, -2)) for _ in range(rng.randint(1, 70))]


def tie_at(rng, form, exponent):
    """A number, half of its last place, and mostly a far smaller term that decides."""
    value = form.number(rng, exponent)
    half = max(exponent - form.precision + 1, form.least) - 1
    pairs = [(value, 1.0), form.power(half, rng.choice([-1, 1]))]
    if rng.random() < 0.85:
        below = rng.choice([rng.randint(1, 70), rng.randint(1, 2000)])
        pairs.append(form.power(max(half - below, 2 * form.least), rng.choice([-1, 1])))
    return pairs


def near_tie(rng, form):
    return tie_at(rng, form, rng.randint(-20, 20))


def hidden_tie(rng, form):
    """Large products that cancel leave errors of about the size of the deciding term."""
    pairs = tie_at(rng, form, 0)
    for _ in range(rng.randint(1, 20)):
        x, y = form.number(rng, rng.randint(-30, 30)), form.number(rng, 0)
        pairs += [(x, y), (-x, y)]
    return pairs


def subnormal(rng, form):
    if rng.random() < 0.5:
        return tie_at(rng, form, form.least + rng.randint(0, form.precision + 2))
    exponents = [form.least // 2 + rng.randint(-6, 12) for _ in range(rng.randint(1, 40))]
    return [(form.number(rng, e), form.number(rng, e)) for e in exponents]


def overflow(rng, form):
    largest = float((2 - Fraction(2) ** (1 - form.precision)) * 2**form.greatest)
    pairs = tie_at(rng, form, form.greatest)
    if rng.random() < 0.5:
        pairs[0] = (math.copysign(largest, pairs[0][0]), 1.0)
    if rng.random() < 0.5:
        huge = form.number(rng, form.greatest)
        pairs += [(huge, largest), (largest, -huge)]
    return pairs


def any_exponent(rng, form):
    def number():
        return form.number(rng, rng.randint(form.least, form.greatest // 2))

    return [(number(), number()) for _ in range(rng.randint(1, 30))]


def scattered(rng, values, places, length, parts=1):
    """As a case file spells a long vector that is mostly zeros."""
    spots = [parts * place + part for place in places for part in range(parts)]
    entries = {str(spot): value.hex() for spot, value in zip(spots, values, strict=True)}
    return {"data": {"count": parts * length, "fill": rng.choice([0, "-0.0"]), "set": entries}}


def exact_sum(pairs):
    return sum(Fraction(x) * Fraction(y) for x, y in pairs)


def real_case(rng, type_name, kind):
    pairs = kind(rng, INPUTS[type_name])
    # The terms lie in different lanes, tiles, threads and blocks.
    length = len(pairs) + rng.choices([0, 300, 5000, 150_000], [10, 10, 5, 1])[0]
    places = rng.sample(range(length), len(pairs))
    x, y = (scattered(rng, values, places, length) for values in zip(*pairs, strict=True))
    expect = (F64 if type_name == "f64" else F32).rounded(exact_sum(pairs))
    case = {"op": "dot", "type": type_name, "x": x, "y": y, "expect": [expect.hex()]}
    layout = rng.randrange(5)
    if layout == 0:
        case |= {"op": "batched", "expect": 2 * case["expect"]}
        for operand in (x, y):
            operand |= {"shape": [2, length], "strides": [0, 1]}
    elif layout == 1:
        case |= {"op": "gather", "index": places, "x": {"data": [a.hex() for a, _ in pairs]}}
    return case


def complex_case(rng, type_name, kind):
    form = F32 if type_name == "c64" else F64
    pairs = kind(rng, form)
    pairs += [(0.0, 0.0)] * (len(pairs) % 2)
    x, y = zip(*pairs, strict=True)
    op = rng.choice(["dot", "dotc"])
    sign = -1 if op == "dotc" else 1
    x = [a * (-sign if i % 2 else 1) for i, a in enumerate(x)]  # The real part is the aimed sum.
    imaginary = [(a * (sign if i % 2 else 1), y[i ^ 1]) for i, a in enumerate(x)]
    length = len(pairs) // 2 + rng.choice([0, 300, 5000])
    places = rng.sample(range(length), len(pairs) // 2)
    operands = {key: scattered(rng, v, places, length, 2) for key, v in [("x", x), ("y", y)]}
    expect = [form.rounded(exact_sum(part)).hex() for part in (pairs, imaginary)]
    return {"op": op, "type": type_name, "expect": expect} | operands


def generate(seed):
    rng = random.Random(seed)
    aimed = [plain, near_tie, hidden_tie, subnormal, overflow, any_exponent]
    plan = [(real_case, name, aimed, 200) for name in ("f32", "f64")]
    plan += [(complex_case, name, aimed, 30) for name in ("c64", "c128")]
    plan += [(real_case, name, [plain, any_exponent], 50) for name in ("f16", "bf16")]
    return [
        make(rng, name, kind) | {"name": f"{name}/{kind.__name__}/{i}", "binds": "exact"}
        for make, name, kinds, count in plan
        for kind in kinds
        for i in range(count)
    ]


def test_the_oracle_rounds_as_python_does():
    rng = random.Random(1)
    for kind in (near_tie, subnormal, any_exponent):
        for _ in range(100):
            exact = exact_sum(kind(rng, F64))
            assert F64.rounded(exact) == float(exact)


@pytest.mark.parametrize("variant", ["cpu_exact", pytest.param("exact", marks=pytest.mark.gpu)])
def test_every_bit_agrees_with_fractions_on_both_paths(tmp_path, variant):
    cases = generate(seed=2024)
    path = write_cases(tmp_path, cases)
    checked = check(tmp_path, "--variant", variant, "--threads", "3", "--cases", path)
    assert checked.status == 0, checked.stdout[:4000] + checked.stderr
    for case, row in zip(cases, checked.rows, strict=True):
        assert [float.fromhex(v).hex() for v in row["value"]] == case["expect"], case["name"]
    for group in ("f64/near_tie", "f32/hidden_tie", "f64/hidden_tie"):
        paths = {row["path"] for row in checked.rows if row["case"].startswith(group)}
        assert paths == {"fast", "fallback"}, group
    assert {row["path"] for row in checked.rows if "f64/plain" in row["case"]} == {"fast"}
