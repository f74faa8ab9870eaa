"""pip install mpi4py, from its source and as its wheel, beside each kind of installation."""

import sys

from installation import PROJECT, InstallationTest


class Mpi4py(InstallationTest):
    def setUp(self):
        super().setUp()
        self.venv = self.folder / "venv"
        self.check(sys.executable, "-m", "venv", self.venv)
        self.program = [self.venv / "bin/python", PROJECT / "hello.py"]

    def pip_install(self, *words, **options):
        self.check(self.venv / "bin/pip", "install", "--no-cache-dir", *words, **options)

    def test_source(self):
        prefix = self.install_and_move("tutti")
        env = self.with_path(prefix) | {"CFLAGS": "-O0 -g0"}
        self.pip_install("--no-binary=mpi4py", "mpi4py", env=env)
        self.assert_runs(prefix, *self.program)
        self.assertEqual(self.check(*self.program), "Tutti 1\n")

    def test_wheel_beside_our_wheel(self):
        self.pip_install("--only-binary=:all:", "mpi4py", self.make_package("wheel"))
        self.assert_runs(self.venv, *self.program)
        self.assertEqual(self.check(*self.program), "Tutti 1\n")

    def test_wheel_beside_a_tree(self):
        prefix = self.install_and_move("tutti")
        self.pip_install("--only-binary=:all:", "mpi4py")
        # It would prefer an Open MPI whose libmpi.so is on this machine.
        env = self.with_path(prefix) | {"MPI4PY_MPIABI": "mpich"}
        self.assert_runs(prefix, *self.program, env=env)
        alone = ["sh", "-c", 'eval "$(tutti env)"; "$@"', "sh", *self.program]
        self.assertEqual(self.check(*alone, env=env), "Tutti 1\n")
