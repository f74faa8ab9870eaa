"""Jobs that wait side by side, asleep, and each time a point when asked; see main.c.

So the MPIs' figures for a point are taken within milliseconds of each other.
"""

from __future__ import annotations

import os
import select
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from mpis import BENCH, Mpi, stop

HERE = BENCH / "sweep"
START_SECONDS = 60


def is_newer(output: Path, sources: list[Path]) -> bool:
    return output.exists() and all(s.stat().st_mtime < output.stat().st_mtime for s in sources)


def build(mpi: Mpi, work: Path) -> Path:
    program = work / f"sweep.{mpi.wrappers.name}"
    sources = [*HERE.glob("*.c"), *BENCH.glob("solvers/*.c")]
    if is_newer(program, [*sources, HERE / "sweep.h", HERE / "calls.f90"]):
        return program
    if shutil.which("gfortran"):
        calls = program.with_name(f"{program.name}.o")
        mpi.build(calls, "-c", HERE / "calls.f90", wrapper="mpifort")
        mpi.build(program, "-DWITH_FORTRAN", *sources, calls, "-lm", wrapper="mpifort")
    else:
        mpi.build(program, *(source for source in sources if source.stem != "fortran"), "-lm")
    return program


def install_mpi4py(work: Path) -> Path:
    venv = work / "venv"
    if not any(venv.glob("lib/*/site-packages/mpi4py")):
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", "mpi4py>=4.1", "numpy"], check=True)
    return venv / "bin/python"


class Job:
    """`kind` is single, multiple or python. A job that fails starts again for the next point."""

    def __init__(self, mpi: Mpi, kind: str, ranks: int, work: Path) -> None:
        self.mpi, self.kind, self.ranks, self.work = mpi, kind, ranks, work
        self.command = [build(mpi, work)]
        if kind == "python":
            abi = "openmpi" if mpi.name == "openmpi" else "mpich"  # which ours runs too
            env = {"MPI4PY_MPIABI": abi, "OPENBLAS_NUM_THREADS": "1"}
            self.mpi = replace(mpi, env=mpi.env | env)
            self.command = [install_mpi4py(work), HERE / "binding.py"]
        self.process: subprocess.Popen[str] | None = None
        self.shapes: dict[str, str] = {}

    def start(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=self.work))
        self.pipes = []
        for name in [*map(str, range(self.ranks)), "answers"]:
            os.mkfifo(self.folder / name)
            self.pipes.append(os.open(self.folder / name, os.O_RDWR))
        with open(self.work / f"{self.mpi.name}.log", "a") as log:
            command: list[str | Path] = [*self.command, self.folder, self.kind]
            threads = 4 if self.kind == "multiple" else 1
            self.process = self.mpi.start(self.ranks, command, log.fileno(), threads)

    def await_start(self) -> None:
        self.shapes = dict(word.split("=") for word in self.read_line(START_SECONDS).split())

    def read_line(self, seconds: float) -> str:
        """Empty if the job ends or takes longer, and then the job is gone."""
        assert self.process
        line, ended = b"", os.pidfd_open(self.process.pid)
        while not line.endswith(b"\n"):
            if self.pipes[-1] not in select.select([self.pipes[-1], ended], [], [], seconds)[0]:
                line = b""
                self.close(patience=0)
                break
            line += os.read(self.pipes[-1], 1 << 16)
        os.close(ended)
        return line.decode()

    def time(self, case: str, length: int, budget: float, limit: float) -> float | None:
        """Microseconds, or None if it failed or took over `limit` seconds."""
        if not self.process:
            self.start()
            self.await_start()
        if not self.process:
            return None
        for pipe in self.pipes[:-1]:
            os.write(pipe, f"{case} {length} {budget}\n".encode())
        answer = self.read_line(limit)
        return float(answer) if answer else None

    def close(self, patience: float = 2) -> None:
        if not self.process:
            return
        for pipe in self.pipes:
            os.close(pipe)
        try:
            self.process.wait(patience)
        except subprocess.TimeoutExpired:
            stop(self.process)
            self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.process = None
