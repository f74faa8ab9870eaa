"""Checks that includes point down: between the layers of src/, and among all modules.

Usage, from the top folder: check_layers.py FILE...

A module is a source file with its header. The files are checked against the layers; cycles and the
sizes of folders are checked for all of src/ and tools/.
"""

from __future__ import annotations

import graphlib
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Highest first. Folders of one layer may include each other.
LAYERS = [
    "standard mpich openmpi",
    "prebuilt",
    "fortran stream",
    "entry",
    "io rma world tool",
    "topo construct",
    "coll",
    "fault",
    "diagnosis",
    "p2p",
    "progress check observe strict",
    "object",
    "datatype op",
    "transport",
    "host",
    "net gpu",
    "bootstrap",
    "base",
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer.split()}
TRANSPORT_INTERFACE = ["transport/transport.h", "transport/rings.h", "transport/jobs.h"]
MOST_MODULES = 21  # in one folder
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def includes_of(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def find_layer_faults(path: Path) -> Iterator[str]:
    folder = path.parts[1]
    if path.parts[0] == "src" and folder not in DEPTH:
        yield f"{path}: src/{folder} has no layer; give it one in scripts/check_layers.py"
        return
    for number, name in includes_of(path):
        layer = name.partition("/")[0]
        if layer == "transport" != folder and name not in TRANSPORT_INTERFACE:
            yield f"{path}:{number}: {name} is private; use {', '.join(TRANSPORT_INTERFACE)}"
        if path.parts[0] != "src":
            continue
        if layer == "..":
            yield f'{path}:{number}: name the layer, as in "p2p/send.h"'
        elif DEPTH.get(layer, len(LAYERS)) < DEPTH[folder]:
            yield f"{path}:{number}: {folder}/ includes {layer}/, which is above it"


def read_modules() -> dict[Path, set[Path]]:
    """Each module, with those that it includes."""
    modules: dict[Path, set[Path]] = {}
    for path in [*Path("src").rglob("*.[ch]"), *Path("tools").rglob("*.[ch]")]:
        module = path.with_suffix("")
        used = modules.setdefault(module, set())
        for _, name in includes_of(path):
            places = [folder / name for folder in (path.parent, Path(*path.parts[:2]), Path("src"))]
            found = next(filter(Path.is_file, places), None)
            if found:
                used.add(Path(os.path.normpath(found)).with_suffix(""))
        used.discard(module)
    return modules


def find_module_faults() -> Iterator[str]:
    modules = read_modules()
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        yield "include cycle: " + " includes ".join(map(str, reversed(error.args[1])))
    for folder, count in Counter(module.parent for module in modules).items():
        if count > MOST_MODULES:
            yield f"{folder} has {count} modules; split a folder that has over {MOST_MODULES}"


def main() -> int:
    paths = [path for path in map(Path, sys.argv[1:]) if path.parts[0] in ("src", "tools")]
    faults = [fault for path in paths for fault in find_layer_faults(path)]
    faults += find_module_faults()
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
