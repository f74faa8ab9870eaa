"""Rank 1 is late for a barrier, and for a receive that another function makes."""

import sys
import time

from mpi4py import MPI

comm = MPI.COMM_WORLD


def fetch():
    return comm.recv(source=1)


if comm.rank == 1:
    time.sleep(float(sys.argv[1]))
    comm.send("late", dest=0)
else:
    assert fetch() == "late"
for _ in range(10):
    comm.Barrier()
