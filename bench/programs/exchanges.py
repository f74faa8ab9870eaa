"""Passes objects and arrays between ranks with mpi4py, and checks what arrives."""

import numpy as np  # type: ignore[import-not-found]
from mpi4py import MPI  # type: ignore[import-not-found]

ROUNDS = 15000
world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
counter = MPI.Win.Allocate(8, comm=world)
np.frombuffer(counter.tomemory(), "i8")[:] = 0
world.Barrier()

is_right = True
sums, one, old = np.empty(512), np.ones(1, "i8"), np.empty(1, "i8")
for step in range(ROUNDS):
    is_right &= world.sendrecv({"from": rank}, right, source=left) == {"from": left}
    is_right &= world.allgather((step, rank)) == [(step, other) for other in range(size)]
    sums[:] = step
    world.Allreduce(MPI.IN_PLACE, sums)
    is_right &= sums[-1] == step * size
    counter.Lock(0, MPI.LOCK_SHARED)
    counter.Fetch_and_op(one, old, 0)
    counter.Unlock(0)
highest = world.allreduce(int(old[0]), MPI.MAX)
counter.Free()
if world.allreduce(is_right, MPI.LAND) and highest == ROUNDS * size - 1 and rank == 0:
    print("all arrived")
