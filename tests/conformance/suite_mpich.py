"""Builds and runs MPICH's test suite, by its own lists and its own rules for a pass."""

import itertools
import os
import re
import subprocess
import time
from dataclasses import dataclass

from common import HERE, exclusion, lack_of_memory

# testlist.cvar repeats the collective tests with each of MPICH's algorithms, and is not made.
LISTS = ("testlist", "testlist.dtp", "testlist.gpu")
DEATH = re.compile(
    r"^mpiexec: rank \d+ on \S+ (exited with|was killed by|was ended by) .*$", re.MULTILINE
)
CORES = len(os.sched_getaffinity(0))


@dataclass
class Entry:
    folder: str
    program: str
    ranks: str
    options: list[str]
    needs_gpu: bool

    @property
    def path(self):
        return f"mpich/{self.folder}/{self.program}"

    @property
    def name(self):
        return " ".join([self.path, self.ranks, *self.values("arg"), *self.values("env")])

    def values(self, key):
        return [word.partition("=")[2] for word in self.options if word.startswith(f"{key}=")]

    def value(self, key, default):
        return [default, *self.values(key)][-1]


def read_entries(suite, folder=""):
    for name in LISTS:
        path = suite / folder / name
        for line in path.read_text().splitlines() if path.exists() else []:
            if not (words := line.partition("#")[0].split()):
                continue
            target = os.path.join(folder, words[0])
            if (suite / target).is_dir():
                yield from read_entries(suite, target)
            else:
                ranks = words[1] if len(words) > 1 else "2"
                yield Entry(*os.path.split(target), ranks, words[2:], name.endswith(".gpu"))


def has_passed(entry, status, output):
    rule = entry.value("resultTest", "")
    # MPICH's status tells of a death. Tutti says so in a line, and gives the survivors' status.
    if "mpiexecarg=-disable-auto-cleanup" in entry.options:
        output, deaths = DEATH.subn("", output)
        status = 1 if deaths and status == 0 else status
    if rule in ("TestStatus", "TestErrFatal"):
        return status not in (0, None)
    lines = [line.strip().lower() for line in output.splitlines() if line.strip()]
    is_clean = "no errors" in lines and set(lines) <= {"no errors", "test passed"}
    return is_clean and (status not in (0, None) if rule == "TestStatusNoErrors" else status == 0)


def build(folder, programs):
    """The messages of the build. Programs that fail to build are then missing."""
    makefile = (folder / "Makefile").read_text()
    listed = " ".join(re.findall(r"^\w+_PROGRAMS =((?:.*\\\n)*.*)", makefile, re.MULTILINE))
    sources = " ".join(
        path.read_text(errors="replace")
        for name in programs
        for path in folder.glob(f"{name}.[cf]*")
    )
    # Some tests spawn another program of their folder.
    spawned = [name for name in re.findall(r"(\w+)\$\(EXEEXT\)", listed) if f'/{name}"' in sources]
    command = ["make", "-sk", f"-j{CORES}", f"LIBTOOL=sh '{HERE}/link'", *programs, *spawned]
    return subprocess.run(
        command, cwd=folder, check=False, text=True, errors="replace", capture_output=True
    ).stderr


def why_not(entry):
    """The outcome and the reason, for an entry that does not run."""
    if reason := exclusion(entry.path + (":gpu" if entry.needs_gpu else "")):
        return "excluded", reason
    if reason := lack_of_memory(float(entry.value("mem", "0"))):
        return "skipped", reason
    return None


def run_entry(mpi, folder, entry, messages):
    if not (folder / entry.program).exists():
        own = [line for line in messages.splitlines() if entry.program in line]
        return "failed", "\n".join(["does not build", *own])
    env = dict(setting.split("=", 1) for setting in entry.values("env"))
    if "MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT" in env:
        env["TUTTI_CONNECT_TIMEOUT"] = env["MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT"]
    command = [*entry.values("mpiexecarg"), f"./{entry.program}", *entry.values("arg")]
    seconds = int(entry.value("timeLimit", "180"))
    if entry.program == "timeout":  # it tests that mpiexec obeys this
        env["MPIEXEC_TIMEOUT"] = str(seconds // 2)
    status, output = mpi.launch(entry.ranks, command, seconds, folder, env)
    if has_passed(entry, status, output):
        return "passed", ""
    return "failed", f"{output}exit status {status}"


def prepare(mpi):
    suite = mpi.fetch("mpich")
    mpi.prepare("mpich-configure", [HERE / "prepare-mpich", suite, mpi.prefix])
    # Unlike the tests themselves, these fill and compare much data, so they are worth optimising.
    for part in ("dtpools", "util"):
        mpi.prepare(f"mpich-{part}", ["make", f"-j{CORES}", "-C", suite / part, "CFLAGS=-O2 -w"])
    return suite


def run(mpi, results, is_selected):
    suite = mpi.work / "mpich"
    # A list may repeat a line.
    listed = [*read_entries(suite), *read_entries(suite, "ft")]  # which its top list leaves out
    entries = {entry.name + " gpu" * entry.needs_gpu: entry for entry in listed}
    chosen = [(name, entry) for name, entry in entries.items() if is_selected(entry.path)]
    for folder, rows in itertools.groupby(chosen, lambda row: row[1].folder):
        group, runnable = f"mpich/{folder.partition('/')[0]}", []
        for name, entry in rows:
            if verdict := why_not(entry):
                results.add(group, name, *verdict)
            elif results.wants(name):
                runnable.append((name, entry))
        if runnable:
            messages = build(suite / folder, sorted({entry.program for _, entry in runnable}))
        for name, entry in runnable:
            start = time.monotonic()
            outcome, detail = run_entry(mpi, suite / folder, entry, messages)
            results.add(group, name, outcome, detail, time.monotonic() - start)
