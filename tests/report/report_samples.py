"""Made-up result files with the shape of real ones, from a simple model of a GPU and a CPU."""

import json
import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from dotbench_report._charts.catalog import sections
from dotbench_report._pooling import pool
from dotbench_report._reading import read_file


@dataclass(frozen=True)
class Kernel:
    name: str
    latency: float  # µs
    rate: float  # GB/s
    ulps: float = 3.0
    role: str = "candidate"
    device: str = "gpu"
    featured: bool = True
    repeatable: bool = True
    correctly_rounded: bool = False
    bits: tuple[int, int] | None = None  # of the inputs and the accumulator, where they are few

    def but(self, **changes):
        return replace(self, **changes)


READ = Kernel("read", 4.0, 3200, role="floor")
CUBLAS = Kernel("cublas", 8.0, 3100, role="baseline")
TUNED = Kernel("tuned", 5.0, 3180, ulps=1.0)
EXACT = Kernel("exact", 7.0, 3100, ulps=0.0, correctly_rounded=True)
ATOMIC = Kernel("atomic", 6.0, 5, ulps=300.0, featured=False, repeatable=False)
CPU_TUNED = Kernel("cpu_tuned", 0.2, 50, device="cpu")
GPU = (READ, CUBLAS, TUNED, EXACT, ATOMIC)
SIZES = tuple(4**k for k in range(5, 15))
HOSTILE = "=<script>document.title='owned'</script>|$\\x{$ [b]\x1b[2J"
SHOWN = HOSTILE.replace("\x1b", " ")


def case(n, **params):
    usual = {"op": "dot", "type": "f32", "n": n, "batch": 1, "incx": 1, "incy": 1}
    usual |= {"layout": "contiguous", "data": "uniform", "cache": "cold", "result_on": "device"}
    return usual | params


def identity(params, kernel):
    case_id = "/".join(f"{key}={value}" for key, value in params.items())
    bits = dict(zip(("input_bits", "accumulator_bits"), kernel.bits or (), strict=False))
    return (
        params
        | bits
        | {
            "name": f"{case_id}/{kernel.name}",
            "case_id": case_id,
            "params": params,
            "variant": kernel.name,
            "device": kernel.device,
            "role": kernel.role,
            "featured": kernel.featured,
            "repeatable": kernel.repeatable,
            "correctly_rounded": kernel.correctly_rounded,
            "lower_precision": bool(bits),
        }
    )


def timed_row(params, kernel, round_number, factor):
    size = params["n"] * params["batch"] * (8 if params["type"] == "f32" else 16)
    time = factor * (kernel.latency + size * abs(params["incx"]) / kernel.rate / 1e3)
    unit = 6e-8 if params["type"] == "f32" else 1e-16
    condition = params.get("target_condition", 100.0)
    ulps = None if kernel.role == "floor" else kernel.ulps * condition / 100
    return identity(params, kernel) | {
        "run_type": "iteration",
        "round": round_number,
        "real_time": time,
        "cpu_time": time,
        "time_unit": "us",
        "checked_calls": 0 if kernel.role == "floor" else 30,
        "bytes": size,
        "value": [] if ulps is None else [(1 + ulps * unit).hex()],
        "exact": ["0x1p+0"],
        "condition": condition,
        "ulp_error": ulps,
        "rel_error": None if ulps is None else ulps * unit,
        "kahan_rel_error": None if ulps is None else (ulps + 0.25) * unit,
        "rel_bound": None if ulps is None else (50 * ulps + 1) * unit,
        "reference_rel_error": 1e-20 * condition,
    }


def untimed_row(params, kernel, status, reason="because"):
    return identity(params, kernel) | {"status": status, "reason": reason}


def results(cases=None, kernels=GPU, rounds=10, noise=0.003, seed=0, slow=None, **context):
    """`slow` maps a variant's name to a factor on its times."""
    rng = random.Random(seed)
    cases = [case(n) for n in SIZES] if cases is None else cases
    rows = [
        timed_row(params, k, number, (slow or {}).get(k.name, 1) * rng.lognormvariate(0, noise))
        for number in range(rounds)
        for params in cases
        for k in kernels
    ]
    usual = {"dotbench_format": 1, "device": "Test GPU", "device_kind": "gpu", "cpu": "Test CPU"}
    usual |= {"commit": "abc1234", "suite": "default", "command": "dotbench run", "rounds": rounds}
    usual |= {"date": "2026-01-01T00:00:00+00:00", "peak_bytes_per_second": 3.35e12}
    return {"context": usual | context, "benchmarks": rows, "untimed": []}


def hostile_results(**options):
    kernels = [CUBLAS, TUNED.but(name=HOSTILE), TUNED.but(name="_mine", latency=90)]
    document = results(kernels=kernels, device=HOSTILE, command=HOSTILE, **options)
    document["untimed"].append(untimed_row(case(3, data=HOSTILE), TUNED, "wrong", HOSTILE))
    return document


def fail(document, variant, status, n=None):
    """Moves a variant's rows, at one size or at all, to `untimed`."""
    hit = [r for r in document["benchmarks"] if r["variant"] == variant and n in (None, r["n"])]
    document["benchmarks"] = [row for row in document["benchmarks"] if row not in hit]
    once = {row["name"]: row for row in hit}
    document["untimed"] += [row | {"status": status, "reason": "because"} for row in once.values()]
    return document


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def every_kind_of_case():
    cases = []
    for name in ("f32", "f64"):
        cases += [case(n, type=name, cache=cache) for n in SIZES for cache in ("cold", "hot")]
        cases += [case(2**24, type=name, incx=s, incy=s, layout="strided") for s in (2, 8, -1)]
        cases += [case(2**24, type=name, layout="offset", offset=[1, 1])]
        cases += [case(n, type=name, op="iamax") for n in SIZES[:4]]
        cases += [case(n, type=name, op="batched", batch=2**24 // n) for n in (16, 128, 1024)]
        cases += [case(324, type=name, layout="view", shape="20x20", slice="1:19,1:19")]
        cases += [
            case(4096, type=name, data="ill_conditioned", target_condition=10.0**k)
            for k in (2, 8, 14, 20)
        ]
    return cases


def run_of(document, label="Test GPU"):
    with tempfile.TemporaryDirectory() as folder:
        return pool([read_file(save(Path(folder, "results.json"), document))], label)


def charts(runs, plots):
    return [chart for section in sections(runs, plots) for chart in section.saved]


def changed(document, variant, **keys):
    for row in document["benchmarks"]:
        if row["variant"] == variant:
            row.update(keys)
    return document


def plain(*rows):
    """A Google Benchmark file from (name, time, unit) rows, or from whole rows."""
    keys = ("name", "real_time", "time_unit")
    return {
        "context": {"date": "2026-01-01T00:00:00+00:00"},
        "benchmarks": [r if isinstance(r, dict) else dict(zip(keys, r, strict=True)) for r in rows],
    }
