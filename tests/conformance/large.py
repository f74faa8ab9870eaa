"""Runs our own test of messages past 2^31 elements and 4 GB, too heavy for `make test`."""

import subprocess

from common import HERE, lack_of_memory


def prepare(mpi):
    command = [mpi.tool("mpicc"), "-O3", f"-I{HERE.parent}", HERE / "large_messages.c"]
    subprocess.run([*command, "-o", mpi.work / "large_messages"], check=True)


def run(mpi, results, is_selected):
    if not is_selected(name := "large/messages") or not results.wants(name):
        return
    if reason := lack_of_memory(13):
        results.add("large", name, "skipped", reason)
        return
    status, output = mpi.launch(2, ["./large_messages"], 600, mpi.work)
    results.add("large", name, "passed" if status == 0 else "failed", output)
