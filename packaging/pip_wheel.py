"""The wheel, which puts the tree into a Python environment's own bin/, include/ and lib/.

This is also the build backend (PEP 517) through which pip installs from source.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from tree import MPICH_LIBRARY, SOURCE, SUMMARY, VERSION, files_in, installed, is_elf, run

STEM = f"tutti_mpi-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.4
Name: tutti-mpi
Version: {VERSION}
Summary: {SUMMARY}
License-Expression: MIT
License-File: LICENSE
"""


def write_forwarder(path: Path, target: str) -> None:
    """An empty library that loads another. A copy would be a second MPI in the process."""
    with tempfile.TemporaryDirectory() as scratch:
        empty = ["cc", "-shared", "-nostdlib", "-s", "-xc", "/dev/null", "-xnone"]
        run(*empty, "-Xlinker", f"-soname=$ORIGIN/{target}", "-o", f"{scratch}/target.so")
        run(*empty, "-Wl,--no-as-needed", f"{scratch}/target.so", "-o", path)


def replace_links(tree: Path) -> None:
    """A wheel holds no symbolic links."""
    links = {path: path.resolve() for path in files_in(tree) if path.is_symlink()}
    for link, target in links.items():
        relative = os.path.relpath(target, link.parent)
        link.unlink()
        if ".so." not in target.name:
            shutil.copy(target, link)
        elif link.suffix == ".so":  # only the linker reads these
            link.write_text(f"INPUT({relative})\n")
        else:
            write_forwarder(link, relative)


def platform_tag(tree: Path) -> str:
    """Names the oldest glibc that has every symbol in use, so that pip refuses an older one."""
    binaries = b"".join(path.read_bytes() for path in files_in(tree) if is_elf(path))
    minor = max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", binaries)))
    return f"manylinux_2_{minor}_{platform.machine()}"


def write_archive(wheel: Path, root: Path) -> None:
    record_name = f"{STEM}.dist-info/RECORD"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files_in(root):
            data, name = path.read_bytes(), path.relative_to(root)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(data)])
            archive.write(path, name)
        rows.writerow([record_name, "", ""])
        archive.writestr(record_name, record.getvalue())


def make(build: Path, output: Path) -> Path:
    with installed(build, f"{STEM}.data/data") as (root, tree):
        for library in tree.glob(MPICH_LIBRARY):
            (tree / "lib" / library.name).symlink_to(library)
        replace_links(tree)
        tag = f"py3-none-{platform_tag(tree)}"
        info = root / f"{STEM}.dist-info"
        (info / "licenses").mkdir(parents=True)
        (info / "licenses/LICENSE").write_bytes((SOURCE / "LICENSE").read_bytes())
        (info / "METADATA").write_text(METADATA)
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: tutti\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        wheel = output / f"{STEM}-{tag}.whl"
        write_archive(wheel, root)
    return wheel


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory(prefix="tutti-build-") as build:
        subprocess.run(["make", "product", f"BUILD={build}"], cwd=SOURCE, check=True)
        return make(Path(build), Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name in run("git", "ls-files", "-z", cwd=SOURCE).split("\0")[:-1]:
            archive.add(SOURCE / name, f"{STEM}/{name}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(METADATA)
        archive.addfile(entry, io.BytesIO(METADATA.encode()))
    return f"{STEM}.tar.gz"
