"""Prints the library's name and the job's size."""

from mpi4py import MPI

count = MPI.COMM_WORLD.allreduce(1)
if MPI.COMM_WORLD.rank == 0:
    print(MPI.Get_library_version()[:5], count)
