#!/usr/bin/env python3
"""Runs `dotbench check` many times, each with its own seed, and counts how often each kernel fails.

Status 0 means that every fault of the gallery failed in every run, and that no fix and no built-in
variant failed in any.
"""

import argparse
import json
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


def run_check(command: list[str], seed: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "check.json"
        flags = ["--seed", str(seed), "--out", str(out)]
        done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            print(done.stderr, end="", file=sys.stderr)
            sys.exit(2)
        rows: list[Row] = json.loads(out.read_text())["results"]
    return [row for row in rows if row["status"] != "skipped"]


def measure(title: str, command: list[str], faults: set[str], runs: int, jobs: int) -> bool:
    """Prints a line for each kernel that should fail or did, and says whether all went right."""
    start = time.monotonic()
    results = [run_check(command, 1)]  # Alone, so that the files are compiled once.
    with ThreadPoolExecutor(jobs) as pool:
        results += pool.map(lambda seed: run_check(command, seed), range(2, runs + 1))
    print(f"{title}: {runs} runs in {time.monotonic() - start:.1f} s")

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(ROOT / "build/dotbench"))
    parser.add_argument("--device", default="gpu", help="cpu, gpu, or a GPU's index or UUID")
    parser.add_argument("--part", choices=["gallery", "built-in", "both"], default="both")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs at once; they take turns on a GPU"
    )
    options = parser.parse_args()
    if options.runs < 1 or options.jobs < 1:
        parser.error("--runs and --jobs must be at least 1")

    command = [options.binary, "check", "--device", options.device]
    ending, prefix = (".cpp", "cpu_") if options.device == "cpu" else (".cu", "")
    files = sorted((ROOT / "examples/gallery").glob(f"*{ending}"))
    parts = {
        "gallery": ([f"--kernel={file}" for file in files], {prefix + file.stem for file in files}),
        "built-in": ([], set()),
    }
    outcomes = [
        measure(title, command + flags, faults, options.runs, options.jobs)
        for title, (flags, faults) in parts.items()
        if options.part in (title, "both")
    ]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
