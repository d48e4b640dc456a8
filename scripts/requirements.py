"""Lists the Python requirements of pyproject.toml, and says whether this interpreter meets them.

Usage: requirements.py [GROUP]..   where a group is `dependencies` or a dependency group.
The exit status is 0 if all are met. This runs before anything is installed, on a Python that may
have no TOML reader, so it uses the standard library of 3.10 alone.
"""

import ast
import re
import sys
from importlib import metadata
from pathlib import Path


def listed(group: str) -> list[str]:
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    (array,) = re.findall(rf"^{group} = (\[.*?\])", project, re.MULTILINE | re.DOTALL)
    return list(ast.literal_eval(array))


def release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def is_met(requirement: str) -> bool:
    name, relation, wanted = re.split("(>=|==)", requirement)
    try:
        installed = metadata.version(name)
    except metadata.PackageNotFoundError:
        return False
    return installed == wanted if relation == "==" else release(installed) >= release(wanted)


if __name__ == "__main__":
    requirements = [requirement for group in sys.argv[1:] for requirement in listed(group)]
    print("\n".join(requirements))
    sys.exit(0 if all(map(is_met, requirements)) else 1)
