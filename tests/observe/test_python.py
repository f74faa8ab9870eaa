"""Calls through mpi4py are named by their lines of Python."""

import os
import sys

from observing import BUILD, HERE, ObserveTest

# `make conformance` builds an mpi4py. Any other serves that is on the path and runs on Tutti.
CONFORMANCE_PYTHON = BUILD / "conformance/venv/bin/python"
PYTHON = CONFORMANCE_PYTHON if CONFORMANCE_PYTHON.exists() else sys.executable
ENV = {"LD_LIBRARY_PATH": f"{BUILD}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}"}


class PythonTest(ObserveTest):
    def setUp(self):
        super().setUp()
        probe = "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI as MPI; "
        probe += "print(MPI.Get_library_version())"
        if "Tutti" not in self.command(PYTHON, "-c", probe, env=ENV).stdout:
            self.skipTest("test skipped: no mpi4py that runs on Tutti; make conformance builds one")

    def test_profile(self):
        _, profile = self.profiled(2, PYTHON, HERE / "late.py", "0.3", env=ENV)
        calls = {(s["function"], s["place"]): s["calls"] for s in profile.data["sites"]}
        self.assertEqual(calls["MPI_Barrier", "late.py:21"], 20)
        self.assertEqual(calls["MPI_Mprobe", "late.py:12"], 1)
        self.assertEqual(profile.data["culprit"], 1)

    def test_where(self):
        job = self.start("-n", "2", PYTHON, HERE / "late.py", "999", env=ENV)
        self.await_where(
            job.pid,
            "...waits for rank 1 ...",
            "rank 1 (Python) computing ... since MPI_...",
            "rank 0 late.py:12 waiting ... in MPI_Mprobe: a message from rank 1",
        )
