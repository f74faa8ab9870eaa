"""CuPy arrays go through mpi4py, where both are installed and there is a GPU."""

import os
import sys
from importlib.util import find_spec

from harness import CommandTest

PROGRAM = """
from mpi4py import MPI
import cupy

world = MPI.COMM_WORLD
assert "Tutti" in MPI.Get_library_version()
for count in (5, 10_000, 3_000_000):
    ramp = cupy.arange(count, dtype="f8")
    mine, got = ramp + world.rank, cupy.zeros(count)
    world.Sendrecv(mine, 1 - world.rank, recvbuf=got, source=1 - world.rank)
    assert (got == ramp + 1 - world.rank).all()
    world.Allreduce(mine, got)
    assert (got == 2 * ramp + 1).all()
    world.Ibcast(mine, root=1).Wait()
    assert (mine == ramp + 1).all()
print("done")
"""


class Arrays(CommandTest):
    def test_arrays(self):
        if os.environ.get("TEST_CUDA") != "real" or not os.path.exists("/dev/nvidiactl"):
            self.skipTest("test skipped: it needs a real GPU, and make test-gpu")
        if not (find_spec("cupy") and find_spec("mpi4py")):
            self.skipTest("test skipped: this Python lacks CuPy or mpi4py")
        env = {"MPI4PY_MPIABI": "mpich"}  # or its wheel would take any Open MPI that is installed
        lines = self.sorted_lines("-n", "2", sys.executable, "-c", PROGRAM, env=env)
        self.assertEqual(lines, ["done"] * 2)
