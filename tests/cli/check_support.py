"""What the tests of `dotbench check` share."""

import importlib.util
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DOTBENCH_BINARY", ROOT / "build/dotbench")).resolve()
INCLUDE = ROOT / "kernels/include"
FAILURES = {"wrong", "crashed", "timeout"}


@dataclass
class Checked:
    status: int
    stdout: str
    stderr: str
    rows: list

    def having(self, **keys):
        return [row for row in self.rows if keys.items() <= row.items()]

    @property
    def failures(self):
        return [row for row in self.rows if row["status"] in FAILURES]


def needs(*modules):
    absent = [name for name in modules if not importlib.util.find_spec(name)]
    return pytest.mark.skipif(bool(absent), reason=f"needs {', '.join(absent)}")


def environment(folder, **more):
    return os.environ | {"XDG_CACHE_HOME": str(folder / "cache")} | more


def check(folder, *flags, **variables):
    """Runs `dotbench check` in `folder`, which also holds its cache and its result file."""
    out = folder / "checked.json"
    out.unlink(missing_ok=True)
    done = subprocess.run(
        [BINARY, "check", *([] if "--out" in flags else ["--out", out]), *map(str, flags)],
        cwd=folder,
        env=environment(folder, **variables),
        capture_output=True,
        text=True,
        timeout=900,
    )
    rows = json.loads(out.read_text())["results"] if out.exists() else []
    return Checked(done.returncode, done.stdout, done.stderr, rows)


def write_cases(folder, cases):
    path = folder / "cases.json"
    path.write_text(json.dumps({"cases": cases}))
    return path


def write_kernel(folder, body, options="", name="mine", preamble=""):
    """A CPU kernel that computes the right `sum`, runs `body` and returns `sum`."""
    path = folder / f"{name}.cpp"
    path.write_text(f"""#include <dotbench/kernel.hpp>
{preamble}
void launch(const dotbench::KernelCall<float>& call) {{
  float sum = 0;
  for (long i = 0; i < call.n; ++i) sum += call.x[i * call.incx] * call.y[i * call.incy];
  {body}
  *call.result = sum;
}}
DOTBENCH_KERNEL("{name}", launch){options};
""")
    return path
