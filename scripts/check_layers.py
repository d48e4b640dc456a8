#!/usr/bin/env python3
"""Checks that the folders of bench/ depend one way, and that kernels/ needs none of them.
Also checks that few files know of any one operation, and that the judge and the commands do not ask
for its kind.

Prints a line for each breach, and then exits with status 1.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and the layers before its own.
LAYERS = [
    ["support"],
    ["model"],
    ["inputs"],
    ["judge"],
    ["operations"],
    ["devices"],
    ["variants"],
    ["engine"],
    ["run", "check", "explain", "reveal", "tune", "with"],
    ["cli"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
# The judge is pure computation: it starts no process.
FORBIDDEN = {("judge", Path("support/subprocess.hpp"))}
# The others ask an operation through its interface, so none may include its file.
PRIVATE = {"operations"}
# Outside variants/, which must say what each variant computes.
MOST_FILES_FOR_AN_OPERATION = 5
# In a message, these may as well be plain words.
ALSO_PLAIN_WORDS = {"dot", "gather", "batched", "sum", "mean"}
# These say what the operands and the results are, or belong to one kind of operation.
MAY_ASK_FOR_A_KIND = (
    "model/",
    "inputs/",
    "operations/",
    "variants/",
    "judge/rows/",
    "judge/statistics/",
)
# Each sign of a kind, and the other files that may have it. Add a method or a member to the
# operation, and not a file here.
SIGNS_OF_KINDS = {
    r"\b(gives_rows|RowOperation|Statistic)\b": set(),
    r"\bis_ragged\b": {"check/case_file.cpp"},
    r"\bgives_index\b": {
        "check/case_file.cpp",
        "judge/diagnosis/claim.cpp",
        "judge/diagnosis/comparison.cpp",
    },
    r"(\.|->)pattern\b": {
        "check/case_file.cpp",
        "check/coverage.cpp",
        "check/limits.cpp",
        "engine/device_problem.cpp",
        "explain/report.cpp",
        "judge/diagnosis/claim.cpp",
        "judge/diagnosis/race_mistakes.cpp",
        "judge/diagnosis/term_mistakes.cpp",
        "judge/edits.hpp",
        "run/result_json.cpp",
    },
}
# Only the operations may include the folder of a kind. The devices run the code of this one header.
FOLDERS_OF_KINDS = {Path("judge/rows"), Path("judge/statistics")}
RUN_BY_DEVICES = Path("judge/rows/row_bound.hpp")
STRING_OR_COMMENT = re.compile(r"""'(?:\\.|[^'\\])'|"(?:\\.|[^"\\\n])*"|//.*""")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def includes_from(bench: Path, file: Path) -> Iterator[tuple[int, Path]]:
    """The line and the path within bench/ of each of its headers that the file includes."""
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        if not (match := INCLUDE.match(line)):
            continue
        beside, from_top = (file.parent / match[1]).resolve(), (bench / match[1]).resolve()
        header = beside if beside.is_file() else from_top
        if header.is_relative_to(bench):
            within = header.relative_to(bench)
            # A header that the build writes is not in the tree, but its folder tells.
            if header.is_file() or (len(within.parts) > 1 and within.parts[0] in DEPTH):
                yield number, within


def may_include(folder: str, header: Path) -> bool:
    other = header.parts[0]
    earlier = other in DEPTH and DEPTH[other] < DEPTH[folder] and other not in PRIVATE
    return (other == folder or earlier) and (folder, header) not in FORBIDDEN


def breaches(root: Path) -> Iterator[str]:
    bench = root / "bench"
    for file in files_below(bench):
        name, folder = file.relative_to(root), file.relative_to(bench).parts[0]
        if folder in DEPTH:
            for line, header in includes_from(bench, file):
                if not may_include(folder, header):
                    yield f"{name}:{line}: {folder}/ may not include {header}"
        elif folder != "CMakeLists.txt":
            yield f"{name}: lies in none of the folders {', '.join(DEPTH)}"
    for file in files_below(root / "kernels"):
        for line, header in includes_from(bench, file):
            yield f"{file.relative_to(root)}:{line}: kernels/ may not include bench/{header}"


def knows_of(operation: str, source: str) -> bool:
    """Whether the code names it, by its value or in a string. Comments do not count."""
    strings = " ".join(text for text in STRING_OR_COMMENT.findall(source) if text[0] == '"')
    in_strings = rf'"{operation}"|--op {operation}\b'
    if operation not in ALSO_PLAIN_WORDS:
        in_strings = rf"\b{operation}\b"
    code = STRING_OR_COMMENT.sub("", source)
    in_code = rf"(\bOp::|\benum class Op\b[^}}]*\b){operation}\b"
    return bool(re.search(in_code, code) or re.search(in_strings, strings))


def widely_known_operations(root: Path) -> Iterator[str]:
    bench = root / "bench"
    sources = {
        str(file.relative_to(root)): file.read_text(encoding="utf-8", errors="replace")
        for file in files_below(bench)
        if not file.is_relative_to(bench / "variants")
    }
    named = {name for source in sources.values() for name in re.findall(r"\bOp::(\w+)", source)}
    for operation in sorted(named):
        files = [name for name, source in sources.items() if knows_of(operation, source)]
        if len(files) > MOST_FILES_FOR_AN_OPERATION:
            yield (
                f"{len(files)} files know of the operation {operation}, and at most "
                f"{MOST_FILES_FOR_AN_OPERATION} may: {', '.join(files)}"
            )


def questions_of_kind(root: Path) -> Iterator[str]:
    bench = root / "bench"
    for file in files_below(bench):
        within = file.relative_to(bench)
        for line, header in includes_from(bench, file):
            is_private = header.parent in FOLDERS_OF_KINDS and header != RUN_BY_DEVICES
            if is_private and within.parent not in (header.parent, Path("operations")):
                yield f"bench/{within}:{line}: only operations/ may include {header}"
        if str(within).startswith(MAY_ASK_FOR_A_KIND):
            continue
        code = STRING_OR_COMMENT.sub("", file.read_text(encoding="utf-8", errors="replace"))
        for sign, excepted in SIGNS_OF_KINDS.items():
            if (found := re.search(sign, code)) and str(within) not in excepted:
                line = code.count("\n", 0, found.start()) + 1
                yield f"bench/{within}:{line}: ask the operation what is needed, not for {found[0]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parents[1])
    root = parser.parse_args().root.resolve()
    if not (root / "bench").is_dir():
        parser.error(f"{root} has no folder bench/")
    found = [*breaches(root), *widely_known_operations(root), *questions_of_kind(root)]
    for breach in found:
        print(breach)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
