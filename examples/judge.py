"""Builds an example with the compiler wrapper for its language, runs it, and judges the run.

A good run exits with 0, writes nothing to stderr, and ends its output with its only "ok" line.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

WRAPPERS = {".c": "mpicc", ".f": "mpifort", ".f90": "mpifort"}


def find_fault(job: subprocess.CompletedProcess[str]) -> str | None:
    lines = job.stdout.splitlines()
    ok_lines = [line for line in lines if line.startswith("ok ")]
    if job.returncode != 0:
        return f"exit status {job.returncode}"
    if not ok_lines or lines[-1] != ok_lines[-1]:
        return "no final ok line"
    if len(ok_lines) > 1:
        return f"{len(ok_lines)} ok lines: several processes believe they are rank 0"
    if job.stderr:
        return "stderr is not empty"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="holds bin/mpicc and bin/mpiexec")
    parser.add_argument("source", type=Path)
    parser.add_argument("ranks")
    parser.add_argument("stdin", help=r'"-" for none, "\n" for a newline')
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for the compiler")
    args = parser.parse_args()

    tools = args.prefix.resolve() / "bin"
    stdin = "" if args.stdin == "-" else args.stdin.replace(r"\n", "\n")
    with tempfile.TemporaryDirectory() as folder:
        compiler = [tools / WRAPPERS[args.source.suffix], *args.flags]
        subprocess.run([*compiler, args.source.resolve(), "-o", "job"], cwd=folder, check=True)
        command = [tools / "mpiexec", "-n", args.ranks, "./job"]
        job = subprocess.run(
            command, cwd=folder, input=stdin, capture_output=True, text=True, check=False
        )
    print(job.stdout + job.stderr, end="")
    sys.exit(find_fault(job))


if __name__ == "__main__":
    main()
