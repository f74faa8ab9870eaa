"""What the tests of build systems and packages share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, SOURCE, CommandTest

PROJECT = Path(__file__).parent / "project"
HAS_FORTRAN = (BUILD / "lib/libtutti_modules.a").exists()
SUFFIXES = ["c", "cpp", "f90"] if HAS_FORTRAN else ["c", "cpp"]


class InstallationTest(CommandTest):
    def check(self, *words, env=(), **options):
        """The output of a command that must succeed, and may take long."""
        options = self.options({"LD_LIBRARY_PATH": "", **dict(env)}, **options)
        result = subprocess.run(words, timeout=1800, stdin=subprocess.DEVNULL, **options)
        self.assertEqual(result.returncode, 0, f"{words}\n{result.stdout}{result.stderr}")
        return result.stdout

    def need(self, program):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def install_and_move(self, name):
        self.check("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / name)

    def make_package(self, kind):
        script = SOURCE / "packaging/make_packages.py"
        return Path(self.check(sys.executable, "-B", script, BUILD, kind).strip())

    def with_path(self, prefix):
        return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}

    def assert_runs(self, prefix, *program, **options):
        output = self.check(prefix / "bin/mpiexec", "-n", "3", *program, **options)
        self.assertEqual(output, "Tutti 3\n")

    def assert_compiles_and_runs(self, prefix):
        for wrapper, source in [("mpicc", "hello.c"), ("mpifort", "hello.f90")][: 1 + HAS_FORTRAN]:
            self.check(prefix / "bin" / wrapper, PROJECT / source)
            self.assert_runs(prefix, "./a.out")
            self.assertIn(f"=> {prefix}/lib/libmpi_abi.so.1", self.check("ldd", "./a.out"))
