"""The man pages, the tarball and the wheel, as far as they can be tested without a download."""

import base64
import csv
import hashlib
import re
import sys
import zipfile

from harness import BUILD, SOURCE
from installation import InstallationTest


class ManPages(InstallationTest):
    def render(self, name):
        self.need("groff")
        page = BUILD / f"share/man/man1/{name}.1"
        return self.output(self.command("groff", "-man", "-ww", "-Tascii", "-P-cbou", page))

    def test_every_command_has_a_page(self):
        for command in (BUILD / "bin").iterdir():
            self.assertIn(command.name, self.render(command.name).split("SYNOPSIS")[0])

    def test_pages_have_all_of_the_help(self):
        for name, question in [
            ("mpiexec", "--help"),
            ("mpicc", "--showme:help"),
            ("tutti", "--help"),
        ]:
            words = self.check(BUILD / "bin" / name, question).split()[1:]
            page = self.render(name).replace("\nDESCRIPTION\n", "")
            self.assertIn("".join(words), "".join(page.split()))
        self.assertRegex(self.render("mpiexec"), r"\n +-env NAME VALUE\n +set a variable")
        self.assertRegex(self.render("tutti"), r"\n +TUTTI_FC\n.* \(default: gfortran\)")

    def test_the_wrappers_help_and_manual_agree(self):
        pattern = r"(?<![\w-])--?(?:show|link|compile)[\w:-]*"
        described = set(re.findall(pattern, self.check(BUILD / "bin/mpicc", "--showme:help")))
        manual = set(re.findall(pattern, (SOURCE / "docs/compiling.md").read_text()))
        self.assertEqual(described, manual)
        for option in described:
            self.assertTrue(self.check(BUILD / "bin/mpicc", option, env={"TUTTI_CC": "false"}))


class Packages(InstallationTest):
    def assert_has_every_file(self, prefix):
        def names(tree):
            return {path.relative_to(tree) for path in tree.rglob("*") if path.is_file()}

        self.assertEqual(names(self.install_and_move("plain")) - names(prefix), set())

    def test_tarball(self):
        prefix = self.folder / "any where"
        prefix.mkdir()
        self.check("tar", "-xf", self.make_package("tarball"), "--strip-components=1", "-C", prefix)
        self.assert_has_every_file(prefix)
        self.assert_compiles_and_runs(prefix)
        for page in (prefix / "share/doc/tutti").rglob("*.md"):
            for target in re.findall(r"\]\(([^:#)]+)[#)]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_wheel(self):
        with zipfile.ZipFile(self.make_package("wheel")) as wheel:
            *files, record = wheel.infolist()
            rows = {row[0]: row[1:] for row in csv.reader(wheel.read(record).decode().splitlines())}
            for file in files:
                digest = base64.urlsafe_b64encode(hashlib.sha256(wheel.read(file)).digest())
                expected = ["sha256=" + digest.decode().rstrip("="), str(file.file_size)]
                self.assertEqual(rows[file.filename], expected)
                (self.folder / wheel.extract(file, self.folder)).chmod(file.external_attr >> 16)
        (prefix,) = self.folder.glob("*.data/data")
        self.assert_has_every_file(prefix)
        self.assert_compiles_and_runs(prefix)
        self.assert_loads_one_mpich_library(prefix)

    def assert_loads_one_mpich_library(self, prefix):
        """By each of its names, although a wheel cannot make them links."""
        names = [*prefix.glob("lib/libmpi.so.12"), *prefix.glob("lib/**/libmpich.so.12")]
        self.assertEqual(len(names), 2 if (BUILD / "lib/tutti/mpich").exists() else 0)
        script = """import ctypes as c, sys
print(len({c.cast(c.CDLL(name).MPI_Init, c.c_void_p).value for name in sys.argv[1:]}))"""
        if names:
            self.assertEqual(self.check(sys.executable, "-c", script, *names), "1\n")
