"""pip install mpi4py, from its source and as its wheel, beside each kind of installation."""

import sys

from installation import InstallationTest

PROGRAM = """from mpi4py import MPI
count = MPI.COMM_WORLD.allreduce(1)
if MPI.COMM_WORLD.rank == 0:
    print(MPI.Get_library_version()[:5], count)
"""


class Mpi4py(InstallationTest):
    def setUp(self):
        super().setUp()
        self.venv = self.folder / "venv"
        self.check(sys.executable, "-m", "venv", self.venv)
        self.program = [self.venv / "bin/python", "-c", PROGRAM]

    def pip_install(self, *words, **options):
        self.check(self.venv / "bin/pip", "install", "--no-cache-dir", *words, **options)

    def test_source(self):
        prefix = self.install_and_move("tutti")
        env = self.with_path(prefix) | {"CFLAGS": "-O0 -g0"}
        self.pip_install("--no-binary=mpi4py", "mpi4py", env=env)
        self.assert_runs(prefix, *self.program)
        self.assertEqual(self.check(*self.program), "Tutti 1\n")
