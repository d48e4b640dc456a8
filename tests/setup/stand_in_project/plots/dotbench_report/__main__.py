import json
import os
import sys
from pathlib import Path

from ._ownership import sealed

arguments = sys.argv[1:]
with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
    print(json.dumps({"who": "report", "arguments": arguments, "prefix": sys.prefix}), file=log)

out = Path(arguments[arguments.index("--out") + 1])
out.mkdir(parents=True, exist_ok=True)
for name in ["report.html", "report.md", "time.png", "error.png"]:
    content = b"tEXtSoftware\0dotbench".ljust(int(os.environ.get("STAND_IN_PLOT_BYTES", 1)), b"x")
    (out / name).write_bytes(sealed(name, content))
sys.exit(int(os.environ.get("STAND_IN_REPORT_STATUS", 0)))
