"""The installed tree from which every package is made, and what the packages say of themselves."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
VERSION = re.findall(r"project\(Tutti VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[0]
SUMMARY = "MPI library that names the source line of a deadlock, mismatch or crash"
# mpi4py's wheel looks for this in the usual folders. A build may have left it out.
MPICH_LIBRARY = "lib/tutti/mpich/libmpi.so.12"


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextlib.contextmanager
def installed(build: Path, prefix: str) -> Iterator[tuple[Path, Path]]:
    """Gives a temporary root, and the tree that `cmake --install` has put at `prefix` below it."""
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="tutti-package-") as scratch:
        root = Path(scratch).resolve() / "root"
        run(
            "env",
            f"DESTDIR={root}",
            "cmake",
            "--install",
            build,
            "--strip",
            "--prefix",
            f"/{prefix}",
        )
        yield root, root / prefix


def files_in(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if not path.is_dir())


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
