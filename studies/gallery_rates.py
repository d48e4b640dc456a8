#!/usr/bin/env python3
"""Runs the judge many times, each with its own seed, and counts how often each kernel fails.

The gallery and the built-in variants go through `dotbench check`. `--part correct` puts the correct
kernels of tests/kernels/ through `dotbench run`, and counts the false failures.

Status 0 means that every fault of the gallery failed in every run, and no other kernel in any.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FAILURES = {"wrong", "crashed", "timeout"}

Row = dict[str, Any]


def run_seed(command: list[str], seed: int) -> list[Row]:
    """The rows of one `check` or `run`, without the skipped ones."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.json"
        flags = ["--seed", str(seed), "--out", str(out)]
        done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            print(f"seed {seed} ended with status {done.returncode}:", done.stderr, file=sys.stderr)
            sys.exit(2)
        file = json.loads(out.read_text())
    rows = [row for part in ("results", "benchmarks", "untimed") for row in file.get(part, [])]
    return [{"status": "pass", **row} for row in rows if row.get("status") != "skipped"]


def run_seeds(title: str, command: list[str], runs: int, jobs: int) -> list[list[Row]]:
    start = time.monotonic()
    results = [run_seed(command, 1)]  # Alone, so that the files are compiled once.
    with ThreadPoolExecutor(jobs) as pool:
        results += pool.map(lambda seed: run_seed(command, seed), range(2, runs + 1))
    print(f"{title}: {runs} runs in {time.monotonic() - start:.1f} s")
    return results


def count_false_failures(results: list[list[Row]]) -> bool:
    """Prints each failure and the totals. True if every seed had rows, and none failed."""
    rows = [{"seed": seed, **row} for seed, rows in enumerate(results, start=1) for row in rows]
    failures = [row for row in rows if row["status"] in FAILURES]
    for row in failures:
        name = row.get("name") or "{case}/{variant}".format(**row)
        print(f"! seed {row['seed']}: {name}: {row['status']}: {row['reason']}")
    if not all(results):
        print(f"! {results.count([])} runs judged nothing")
    calls = sum(row.get("checked_calls", 0) for row in rows)
    of_calls = f" ({calls} timed calls judged)" if calls else ""
    print(f"  {len(rows)} rows{of_calls}, {len(failures)} false failures", flush=True)
    return all(results) and not failures


def count_failures(results: list[list[Row]], faults: set[str]) -> bool:
    """Prints a line for each kernel that should fail or did, and says whether all went right."""
    runs = len(results)
    all_right = True
    never_failed = []
    for name in sorted(faults | {row["variant"] for rows in results for row in rows}):
        by_run = [
            [r for r in rows if r["variant"] == name and r["status"] in FAILURES]
            for rows in results
        ]
        failures = [rows[0] for rows in by_run if rows]
        if not failures and name not in faults:
            never_failed.append(name)
            continue
        right = name in faults and len(failures) == runs
        all_right &= right
        first = "{status} on {case}, n = {n}: {cause}".format(**failures[0]) if failures else ""
        print(f"{' ' if right else '!'} {name:<22} {len(failures):>3}/{runs}  {first[:110]}")
    print(f"  never failed ({len(never_failed)}): {' '.join(never_failed)}", flush=True)
    return all_right


def judge_gallery(options: argparse.Namespace) -> list[bool]:
    command = [options.binary, "check", "--device", options.device]
    ending, prefix = (".cpp", "cpu_") if options.device == "cpu" else (".cu", "")
    files = sorted((ROOT / "examples/gallery").glob(f"*{ending}"))
    faulty = {prefix + file.stem for file in files} - {"wrong_stream"}  # It only gets a note.
    files += sorted((ROOT / "examples/gallery/honest").glob(f"*{ending}"))
    parts = {
        "gallery": ([f"--kernel={file}" for file in files], faulty),
        "built-in": ([], set()),
    }
    return [
        count_failures(run_seeds(title, command + flags, options.runs, options.jobs), faults)
        for title, (flags, faults) in parts.items()
        if options.part in (title, "both")
    ]


def judge_correct_kernels(options: argparse.Namespace) -> list[bool]:
    ending, prefix = (".cpp", "cpu_") if options.device == "cpu" else (".cu", "")
    file = ROOT / f"tests/kernels/correct{ending}"
    methods = options.variant.split(",")
    if methods == ["all"]:
        methods = re.findall(r"^CORRECT\((\w+)\)", file.read_text(encoding="utf-8"), re.MULTILINE)
    variants = ",".join(f"{prefix}correct_{method}" for method in methods)
    shared = [f"--device={options.device}", f"--kernel={file}", f"--variant={variants}"]
    shared += [f"--type={options.type}"]
    timing = [f"--size={options.size}", f"--data={options.data}", f"--cache={options.cache}"]
    timing += ["--rounds=1", f"--benchmark_min_time={options.samples}x"]
    commands = {"run": shared + timing} | ({"check": shared} if options.check else {})
    return [
        count_false_failures(
            run_seeds(name, [options.binary, name, *flags], options.runs, options.jobs)
        )
        for name, flags in commands.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "build/dotbench"))
    parser.add_argument("--device", default="gpu", help="cpu, gpu, or a GPU's index or UUID")
    parser.add_argument(
        "--part", choices=["gallery", "built-in", "both", "correct"], default="both"
    )
    parser.add_argument("--runs", type=int, default=20, help="seeds, from 1 on")
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs at once; they take turns on a GPU"
    )
    correct = parser.add_argument_group("with --part correct")
    correct.add_argument("--check", action="store_true", help="also run the battery of `check`")
    for flag, default, text in [
        ("--variant", "any_method", "methods such as kahan,one_loop, or all"),
        ("--type", "f32,f64", "as in `run`"),
        ("--size", "1000,20011", "as in `run`"),
        ("--data", "uniform,positive,ill_conditioned", "as in `run`"),
        ("--cache", "hot", "as in `run`"),
        ("--samples", "20", "timed calls for each row"),
    ]:
        correct.add_argument(flag, default=default, help=f"{text} (default: {default})")
    options = parser.parse_args()
    if options.runs < 1 or options.jobs < 1:
        parser.error("--runs and --jobs must be at least 1")

    judge = judge_correct_kernels if options.part == "correct" else judge_gallery
    return 0 if all(judge(options)) else 1


if __name__ == "__main__":
    sys.exit(main())
