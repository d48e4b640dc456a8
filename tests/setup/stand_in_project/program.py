"""Stands in for dotbench: logs its call, and writes a result file as the environment directs."""

import json
import os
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
    suite = arguments[arguments.index("--suite") + 1] if "--suite" in arguments else "default"
    context = {"edition": EDITION, "suite": suite, "device": "NVIDIA H100", "partial": False}
    out.write_text(json.dumps({"context": context, "benchmarks": [], "untimed": []}))
sys.exit(status)
