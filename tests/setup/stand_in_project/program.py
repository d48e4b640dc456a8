"""Stands in for dotbench: logs its call, and writes a result file as the environment directs."""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path

EDITION = "@EDITION@"
arguments = sys.argv[1:]
out = Path(arguments[arguments.index("--out") + 1])


def save_and_stop(number, _frame):
    time.sleep(0.2)
    out.write_text('{"partial": true}')
    sys.exit(128 + number)


def rows():
    """For each variant that STAND_IN_ROWS names. `noisy` varies until it is timed alone."""
    filters = [a.partition("=")[2] for a in arguments if a.startswith("--benchmark_filter=")]
    variants = os.environ.get("STAND_IN_ROWS", "").split()
    variants = [v for v in variants if all(re.search(f, f"dot/n=2^4/{v}") for f in filters)]
    for variant in variants:
        noise = variant == "noisy" and len(variants) > 1
        real_time = 10 + int(out.stem[-1]) % 2 if noise else 10.5
        row = {"case_id": "dot/n=2^4", "variant": variant, "real_time": real_time}
        row |= {"device": "gpu", "role": "candidate"}
        row["params"] = {"op": "dot", "type": "f32", "n": 16}
        for number in range(int(arguments[arguments.index("--rounds") + 1])):
            yield row | {"round": number}


signal.signal(signal.SIGINT, save_and_stop)
signal.signal(signal.SIGTERM, save_and_stop)
call = {"who": "program", "edition": EDITION, "arguments": arguments, "pid": os.getpid()}
with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
    print(json.dumps(call | {"cwd": str(Path.cwd()), "path": sys.argv[0]}), file=log)

if gate := os.environ.get("STAND_IN_WAIT_FOR"):
    deadline = time.monotonic() + 120
    while not Path(gate).exists() and time.monotonic() < deadline:
        time.sleep(0.02)

status = int(os.environ.get(f"STAND_IN_STATUS_{EDITION.upper()}", 0))
if status == 2:
    print("stand-in: bad input", file=sys.stderr)
else:
    suite = arguments[arguments.index("--suite") + 1] if "--suite" in arguments else "custom"
    context = {"edition": EDITION, "suite": suite, "device": "NVIDIA H100", "partial": False}
    context["dotbench_format"] = 1
    timed = [{"profile": {"kernels": 1}}] if "--profile" in arguments else list(rows())
    out.write_text(json.dumps({"context": context, "benchmarks": timed, "untimed": []}))
sys.exit(status)
