"""A few calls through mpi4py, with the pipes and the timing of main.c. Usage: binding.py FOLDER"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import numpy as np  # type: ignore[import-not-found]
from mpi4py import MPI  # type: ignore[import-not-found]

BATCHES = 3
WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
LEFT, RIGHT = (RANK - 1) % SIZE, (RANK + 1) % SIZE

# For each: its shape, and a call with the two buffers and the root.
CASES: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray, int], object]]] = {
    "sendrecv": ("one", lambda out, into, _: WORLD.Sendrecv(out, RIGHT, 0, into, LEFT)),
    "bcast": ("one", lambda out, into, root: WORLD.Bcast(out if root == RANK else into, root)),
    "allreduce": ("one", lambda out, into, _: WORLD.Allreduce(out, into, MPI.MAX)),
    "alltoall": ("each", lambda out, into, _: WORLD.Alltoall(out, into)),
    "pickled": ("one", lambda out, into, _: np.copyto(into, WORLD.sendrecv(out, RIGHT))),
}


def time_point(name: str, length: int, budget: float) -> float:
    shape, call = CASES[name]
    out, into = (np.zeros(length // 8 * (SIZE if shape == "each" else 1)) for _ in range(2))
    lines = out[::8]

    def time_batch(times: int) -> float:
        WORLD.Barrier()
        began = time.monotonic()
        for turn in range(times):
            lines.fill(times)
            call(out, into, turn % SIZE)
        return float(WORLD.allreduce(time.monotonic(), MPI.MAX) - WORLD.allreduce(began, MPI.MIN))

    out.fill(times := SIZE)
    time_batch(times)
    assert (into == times).all()
    while (best := time_batch(times)) < budget / (BATCHES + 1) / 2:
        times *= 2
    return float(min(best, *(time_batch(times) for _ in range(BATCHES - 1))) / times)


def await_order(orders: TextIO) -> str:
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[RANK * len(cores) // SIZE]])
    order = orders.readline()
    os.sched_setaffinity(0, cores)
    return order


def main(folder: Path) -> None:
    with open(folder / str(RANK)) as orders, open(folder / "answers", "w", buffering=1) as answers:
        for _ in range(512 // (SIZE - 1)):  # libraries touch their buffers only on first use
            WORLD.Alltoall(np.zeros(1024 * SIZE), np.zeros(1024 * SIZE))
        WORLD.Barrier()
        if RANK == 0:
            print(*(f"python.{name}={shape}" for name, (shape, _) in CASES.items()), file=answers)
        while order := await_order(orders):
            case, length, budget = order.split()
            seconds = time_point(case.removeprefix("python."), int(length), float(budget))
            if RANK == 0:
                print(1e6 * seconds, file=answers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
