"""Writes interleaved rows of an HDF5 file, plain and compressed, and reads them back."""

import h5py  # type: ignore[import-not-found]
import numpy as np  # type: ignore[import-not-found]
from mpi4py import MPI  # type: ignore[import-not-found]

ROWS, COLUMNS = 1920, 1024
world = MPI.COMM_WORLD
whole = np.arange(ROWS * COLUMNS, dtype="f8").reshape(ROWS, COLUMNS)
mine = slice(world.rank, ROWS, world.size)
layouts = {"plain": {}, "gzip": {"chunks": (64, COLUMNS), "compression": 1}}

with h5py.File("rows.h5", "w", driver="mpio", comm=world) as file:
    for name, layout in layouts.items():
        dataset = file.create_dataset(name, whole.shape, whole.dtype, **layout)
        with dataset.collective:
            dataset[mine] = whole[mine]
with h5py.File("rows.h5", "r", driver="mpio", comm=world) as file:
    for name in layouts:
        with file[name].collective:
            is_equal = np.array_equal(file[name][:], whole)
        if world.allreduce(is_equal, MPI.LAND) and world.rank == 0:
            print(f"{name}: equal")
