"""Runs bench/counts, and fails if a rank does more than its collective needs.

Usage: judge.py RANKS HOSTS COMMAND...
"""

import math
import os
import subprocess
import sys
import tempfile
from fnmatch import fnmatch

RANKS, HOSTS = int(sys.argv[1]), int(sys.argv[2])
LEVELS = math.log2(RANKS)
TREE_FRAMES = 7 * LEVELS  # well under a frame for each of 64 ranks

# A rank has a block for each rank, or learns something of each.
EACH = ["*.*gather*", "*.scatter*", "*.alltoall*", "*.reduce_scatter*", "comm.split*"]
EACH += ["comm.create", "comm.intercomm_merge", "comm.dist_graph_create"]
# Every pair of ranks has a block of its own.
PAIRS = ["*.alltoall*"]
# Short blocks cross the network one by one, or in a tree that does not know the hosts.
UNBUNDLED = [*PAIRS, "*.gatherv", "*.scatterv", "inter.*gather*", "inter.scatter", "comm.*create*"]


def is_among(case, patterns):
    return "neighbor" not in case and any(fnmatch(case, pattern) for pattern in patterns)


def limits(case, block):
    """For measures of the busiest rank, and of the mean one."""
    blocks = RANKS if is_among(case, EACH) else 2
    if HOSTS > 1:  # a host's leader carries its ranks' bundles, and is the top of their tree
        blocks *= RANKS / HOSTS if case == "nonblocking.alltoall" else LEVELS / 2
    yield "lines", "most", TREE_FRAMES + 4 * blocks * max(block / 64, 1)
    yield "steps", "most", 3 * (LEVELS + 2) * math.ceil(max(block, 1) / 65536)
    if "scan" in case and HOSTS == 1:  # shares go out and come back, each written and read once
        yield "bytes", "most", 4 * block
    if block <= 8 and "inter.allgather" in case:  # each block crosses once, and the whole once more
        yield "network", "mean", 2 + 4 * (HOSTS - 1) / RANKS
    if block <= 8 and not is_among(case, PAIRS):
        yield "frames", "mean", 4 * LEVELS
    if block <= 8 and (case == "nonblocking.alltoall" or not is_among(case, UNBUNDLED)):
        yield "network", "mean", 4 * HOSTS * (HOSTS - 1) / RANKS


def main():
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"TUTTI_CORES": str(RANKS)}
        command = [*sys.argv[3:], f"{folder}/gate"]
        job = subprocess.run(command, check=False, env=env, text=True, stdout=subprocess.PIPE)
    print(job.stdout)
    if job.returncode:
        return job.returncode
    faults, counts = [], {}
    for case, block, *columns in (line.split("\t") for line in job.stdout.splitlines()):
        for name, values in (column.split("=") for column in columns):
            for rank, value in zip(("most", "mean"), values.split("/")):
                counts[case, int(block), name, rank] = float(value)
        for name, rank, limit in limits(case, int(block)):
            if counts[case, int(block), name, rank] > limit:
                faults.append(f"{case} of {block} bytes: the {rank} {name} are over {limit:g}")
    # The counters see everything: the root of a gather must read every other rank's block.
    assert counts["nonblocking.gather", 4096, "bytes", "most"] == (RANKS - 1) * 4096
    assert counts["nonblocking.alltoallv", 8, "frames", "mean"] == 2 * (RANKS - 1)
    assert counts["nonblocking.alltoallv", 8, "network", "mean"] == 2 * (RANKS - RANKS / HOSTS)
    print(*faults, sep="\n")
    return bool(faults)


sys.exit(main())
