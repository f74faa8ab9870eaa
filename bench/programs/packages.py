"""Gets prebuilt programs from Debian and conda-forge into the peers' folder, on first use.

Debian's packages are unpacked and not installed, so this machine's own MPI stays as it is."""

from __future__ import annotations

import re
import subprocess
import tempfile
from pathlib import Path

from mpis import PEERS

CONDA = {
    "python": ["mpich", "mpi4py", "h5py=*=mpi_mpich*", "petsc4py", "petsc=*=real*"],
    "meep": ["pymeep=*=mpi_mpich*"],
    "conda-mpich": ["mpich=5.0", "gfortran"],
}
DEBIAN = {
    "scalapack": ["scalapack-mpi-test"],
    "netpipe": ["netpipe-mpich2", "netpipe-openmpi"],
    "nwchem": ["nwchem-mpich", "nwchem-openmpi"],
    "bagel": ["bagel"],
    "debian-mpich": ["libmpich12", "libmpich-dev"],
}
# The dependencies that come along. The compilers' libraries are there already, and MPI must not be.
NEEDS = re.compile(
    r"Depends: (lib(?:scalapack|blas3|lapack3|python3|boost|xc)\S*|\S+-(?:data|test-common))$"
)


def unpack(names: list[str], folder: Path) -> None:
    listing = subprocess.check_output(["apt-cache", "depends", *names], text=True)
    needs = {match[1] for line in listing.splitlines() if (match := NEEDS.search(line))}
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        download = ["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root"]
        subprocess.run([*download, *names, *sorted(needs)], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{scratch}/root"], check=True)
        Path(scratch, "root").rename(folder)


def installed(name: str) -> Path:
    folder = PEERS / "programs" / name
    if not folder.exists():
        print(f"fetching {name}", flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if name in DEBIAN:
            unpack(DEBIAN[name], folder)
        else:
            install = ["micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge"]
            subprocess.run([*install, *CONDA[name]], check=True, stdout=subprocess.DEVNULL)
    return folder


def library_folders(name: str) -> list[Path]:
    """For LD_LIBRARY_PATH. conda's programs have an RPATH."""
    root = installed(name)
    patterns = ["usr/lib/*-linux-gnu", "usr/lib/*/blas", "usr/lib/*/lapack"]
    return [folder for pattern in patterns for folder in root.glob(pattern)]
