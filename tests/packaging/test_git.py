"""Installing the last commit from a git URL. The checkout is gone before the result is used."""

import shutil
import sys

from harness import SOURCE
from installation import InstallationTest


class FromGit(InstallationTest):
    def setUp(self):
        super().setUp()
        self.checkout, self.prefix = self.folder / "checkout", self.folder / "prefix"
        self.check("git", "clone", SOURCE.as_uri(), self.checkout)

    def test_make_install(self):
        self.check("make", "-C", self.checkout, "install", "BUILD=build", f"PREFIX={self.prefix}")
        shutil.rmtree(self.checkout)
        self.assert_compiles_and_runs(self.prefix)

    def test_pip_install(self):
        self.check(sys.executable, "-m", "venv", self.prefix)
        self.check(self.prefix / "bin/pip", "install", "git+" + self.checkout.as_uri())
        shutil.rmtree(self.checkout)
        self.assert_compiles_and_runs(self.prefix)

    def test_source_distribution(self):
        script = "import pip_wheel; print(pip_wheel.build_sdist('.'))"
        env = {"PYTHONPATH": str(self.checkout / "packaging")}
        sdist = self.check(sys.executable, "-B", "-c", script, env=env).strip()
        self.check("tar", "-xf", sdist, "--one-top-level=unpacked", "--strip-components=1")
        self.check("diff", "-r", "-x", ".git", "-x", "PKG-INFO", "unpacked", self.checkout)
