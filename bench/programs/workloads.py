"""Runs of prebuilt programs, and their right results. `make conformance` uses them too.

The energies and the flux are those that the programs give on MPICH."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from . import packages

HERE = Path(__file__).resolve().parent
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "BAGEL_NUM_THREADS": "1"}
TESTERS = "usr/lib/*/scalapack/{abi}-tests"


@dataclass(frozen=True)
class Workload:
    package: str
    program: str  # a pattern within the package, where {abi} is mpich or openmpi
    arguments: list[str | Path]
    results: list[str]  # patterns that the output must all have
    inputs: list[str] = field(default_factory=list)  # patterns of files for the working folder
    only_pairs: bool = False

    def command(self, abi: str = "mpich") -> list[str | Path] | None:
        """None if the package has no build for that ABI."""
        if abi != "mpich" and "{abi}" not in self.program:
            return None
        program = min(packages.installed(self.package).glob(self.program.format(abi=abi)))
        return [program, *self.arguments]

    def prepare(self, folder: Path) -> dict[str, str]:
        """Puts the inputs in an empty working folder. Returns variables for the ranks."""
        root = packages.installed(self.package)
        for pattern in self.inputs:
            for path in root.glob(pattern):
                (folder / path.name).symlink_to(path)
        libraries = ":".join(map(str, packages.library_folders(self.package)))
        return ONE_THREAD | {"LD_LIBRARY_PATH": libraries, "NWCHEM_BASIS_LIBRARY": "libraries/"}

    def faults(self, output: str) -> list[str]:
        return [
            f"no '{result}' in the output"
            for result in self.results
            if not re.search(result, output)
        ]


def python(package: str, script: str, results: list[str], *arguments: str) -> Workload:
    return Workload(package, "bin/python", [HERE / script, *arguments], results)


SOLVED = [f"{solver}: solved" for solver in ("hypre", "mumps", "superlu_dist")]
WORKLOADS = {
    "scalapack-lu": Workload(
        "scalapack",
        f"{TESTERS}/xdlu",
        [],
        [r"[1-9]\d+ tests completed and passed", " 0 tests completed and failed"],
        ["usr/share/scalapack/LU.dat"],
    ),
    "netpipe": Workload(
        "netpipe",
        "usr/bin/NP{abi}*",
        ["-i", "-n", "20", "-u", "1048576"],
        [r"(?:.*Integrity check passed\n){36}"],
        only_pairs=True,
    ),
    "mpi4py": python("python", "exchanges.py", ["all arrived"]),
    "hdf5": python("python", "interleaved_rows.py", ["plain: equal", "gzip: equal"]),
    "petsc": python("python", "poisson.py", SOLVED, "64"),
    "petsc-large": python("python", "poisson.py", SOLVED, "256"),
    "nwchem": Workload(
        "nwchem",
        "usr/bin/nwchem.{abi}",
        [HERE / "water.nw"],
        [r"Total DFT energy = +-76\.44606", r"Total CCSD energy: +-76\.27710"],
        ["usr/share/nwchem/libraries"],
    ),
    "bagel": Workload(
        "bagel",
        "usr/bin/BAGEL",
        [HERE / "water.json"],
        [r"MP2 total energy: +-76\.318679"],
        ["usr/share/bagel/cc-pvtz.json", "usr/share/bagel/cc-pvtz-jkfit.json"],
    ),
    "meep": python("meep", "waveguide.py", [r"flux = 2\.450245"]),
}
