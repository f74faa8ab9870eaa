"""The Debian package: the tree in /usr/lib/tutti, joined to /usr by links and alternatives."""

from __future__ import annotations

import gzip
import hashlib
import os
from pathlib import Path

from tree import MPICH_LIBRARY, SOURCE, SUMMARY, VERSION, files_in, installed, is_elf, run

PREFIX = "usr/lib/tutti"
MAN = "usr/share/man/man1"
PRIORITY = 30  # below MPICH and Open MPI: installing Tutti beside them changes nobody's builds

# Debian's groups of commands. Each is a command's usual name, with the one of ours that it runs.
COMMAND_GROUPS = {
    "mpi": {name: name for name in ("mpicc", "mpicxx", "mpic++", "mpifort", "mpif90", "mpif77")}
    | {"mpiCC": "mpicxx"},
    "mpirun": {"mpirun": "mpirun", "mpiexec": "mpiexec"},
}

# An alternative's link, name and target. The first of a group is its master.
Alternative = tuple[str, str, str]


def write(path: Path, data: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(mode)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def add_command(root: Path, name: str, suffix: str) -> None:
    link(root / f"usr/bin/{name}{suffix}", root / PREFIX / "bin" / name)
    page = (root / PREFIX / f"share/man/man1/{name}.1").read_bytes()
    write(root / MAN / f"{name}{suffix}.1.gz", gzip.compress(page, mtime=0))


def add_command_group(root: Path, group: str) -> list[Alternative]:
    alternatives: list[Alternative] = []
    for usual, ours in COMMAND_GROUPS[group].items():
        if usual == ours:
            add_command(root, ours, ".tutti")
        alternatives += [
            (f"/usr/bin/{usual}", usual if alternatives else group, f"/usr/bin/{ours}.tutti"),
            (f"/{MAN}/{usual}.1.gz", f"{usual}.1.gz", f"/{MAN}/{ours}.tutti.1.gz"),
        ]
    return alternatives


def add_library_group(root: Path, triplet: str) -> list[Alternative]:
    tree, lib = root / PREFIX, f"usr/lib/{triplet}"
    # For -lmpi. It is not a link, or mpi4py's wheel would load it and find an ABI that it lacks.
    write(tree / "lib/alternative/libmpi.so", f"INPUT(/{PREFIX}/lib/libmpi_abi.so.1)\n".encode())
    targets = {"libmpi.so": "lib/alternative/libmpi.so", "libmpi_abi.so.1": "lib/libmpi_abi.so.1"}
    targets |= {library.name: MPICH_LIBRARY for library in tree.glob(MPICH_LIBRARY)}
    for path in sorted(tree.glob("lib/pkgconfig/*.pc")):
        if path.name.startswith("mpi"):
            targets[f"pkgconfig/{path.name}"] = f"lib/pkgconfig/{path.name}"
        else:
            text = path.read_text().replace("${pcfiledir}/../..", f"/{PREFIX}")
            write(root / lib / "pkgconfig" / path.name, text.encode())
    return [(f"/usr/include/{triplet}/mpi", f"mpi-{triplet}", f"/{PREFIX}/include")] + [
        (f"/{lib}/{name}", f"{Path(name).name}-{triplet}", f"/{PREFIX}/{target}")
        for name, target in targets.items()
    ]


def write_scripts(root: Path, groups: list[list[Alternative]]) -> None:
    install = remove = ""
    for master, *slaves in groups:
        install += f"    update-alternatives --install {' '.join(master)} {PRIORITY}"
        install += "".join(f" \\\n        --slave {' '.join(slave)}" for slave in slaves) + "\n"
        remove += f"    update-alternatives --remove {master[1]} {master[2]}\n"
    # An upgrade leaves the alternatives alone, and so keeps a choice that was made by hand.
    for name, actions, body in [
        ("postinst", "configure | abort-remove | abort-deconfigure", install),
        ("prerm", "remove | deconfigure", remove),
    ]:
        script = f'#!/bin/sh\nset -e\ncase "$1" in\n{actions})\n{body}    ;;\nesac\n'
        write(root / "DEBIAN" / name, script.encode(), 0o755)
    write(root / "DEBIAN/triggers", b"activate-noawait ldconfig\n")


def find_dependencies(root: Path) -> str:
    """dpkg-shlibdeps wants to run beside a source package's control file."""
    (root / "DEBIAN").mkdir()
    write(root.parent / "debian/control", b"")
    binaries = [path for path in files_in(root / PREFIX) if not path.is_symlink() and is_elf(path)]
    found = run("dpkg-shlibdeps", "-O", "--warnings=0", *binaries, cwd=root.parent)
    return found.strip().removeprefix("shlibs:Depends=")


def write_control(root: Path, files: list[Path], architecture: str) -> None:
    control = f"""\
Package: tutti
Version: {VERSION}
Architecture: {architecture}
Maintainer: The Tutti developers
Section: libs
Priority: optional
Installed-Size: {sum(path.stat().st_size for path in files) // 1024}
Depends: {find_dependencies(root)}, libhwloc15
Recommends: gcc, g++, gfortran, libc6-dev, libfabric1, libpmix2, openssh-client
Description: {SUMMARY}
 Tutti implements MPI 5.0 for C and Fortran. This package has the libraries,
 the headers, the compiler wrappers and mpiexec.
"""
    write(root / "DEBIAN/control", control.encode())
    sums = [f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(root)}\n" for f in files]
    write(root / "DEBIAN/md5sums", "".join(sums).encode())


def make(build: Path, output: Path) -> Path:
    architecture = run("dpkg", "--print-architecture").strip()
    triplet = run("dpkg-architecture", "-qDEB_HOST_MULTIARCH").strip()
    package = output / f"tutti_{VERSION}_{architecture}.deb"
    with installed(build, PREFIX) as (root, tree):
        groups = [add_command_group(root, group) for group in COMMAND_GROUPS]
        groups.append(add_library_group(root, triplet))
        add_command(root, "tutti", "")
        (root / "usr/include" / triplet).mkdir(parents=True)
        link(root / "usr/share/doc/tutti/docs", tree / "share/doc/tutti/docs")
        write(root / "usr/share/doc/tutti/copyright", (SOURCE / "LICENSE").read_bytes())
        write_control(
            root, [path for path in files_in(root) if not path.is_symlink()], architecture
        )
        write_scripts(root, groups)
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, package)
    return package
