"""The tutti command's frame, `tutti settings`, and the warning for a misspelt setting."""

import re

from harness import BUILD, SOURCE, CommandTest

TUTTI = BUILD / "bin/tutti"
WARNING = "tutti: warning: TUTTI_CHEK is not a setting; the nearest is TUTTI_CHECK\n"
PROGRAM = """#include <mpi.h>
int main(int argc, char **argv) {
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (argc > 1)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    if (other != MPI_COMM_NULL)
        MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
"""


class Frame(CommandTest):
    def test_help_and_version(self):
        self.assertIn("\n  settings ", self.output(self.command(TUTTI, "--help")))
        self.assertIn("Usage: tutti settings\n", self.output(self.command(TUTTI, "settings", "-h")))
        self.assertRegex(self.output(self.command(TUTTI, "--version")), r"^tutti \(Tutti\) \d")

    def test_bad_command_lines(self):
        self.assert_refused(self.command(TUTTI), 2, "tutti: no command given")
        self.assert_refused(self.command(TUTTI, "frutti"), 2, "unknown command 'frutti'")
        self.assert_refused(self.command(TUTTI, "settings", "x"), 2, "'x' is one word too many")


class Settings(CommandTest):
    def values(self, **env):
        text = self.output(self.command(TUTTI, "settings", env=env))
        return dict(re.findall(r"^(\w+)=(.*)$", text, re.M))

    def test_values(self):
        values = self.values(TUTTI_CHECK="warn")
        self.assertEqual(values["TUTTI_CHECK"], "warn  (set; the default is on)")
        self.assertEqual(values["TUTTI_STALL"], "250")
        self.assertEqual(values["TUTTI_CORES"], "")
        self.assertEqual(values["TUTTI_FC"], "gfortran")

    def test_the_manual_has_the_same_settings(self):
        rows = re.findall(r"^\| (`.*?) \|", (SOURCE / "docs/settings.md").read_text(), re.M)
        documented = re.findall(r"`((?:TUTTI|MPIEXEC)_\w+)`", " ".join(rows))
        self.assertCountEqual(documented, self.values())

    def test_every_variable_in_the_sources_is_in_the_table(self):
        texts = [p.read_text() for d in ("src", "tools") for p in (SOURCE / d).rglob("*.[ch]")]
        names = set(re.findall(r'"(TUTTI_[A-Z_]+)["=]', "".join(texts)))
        self.assertIn("TUTTI_FANOUT", names)
        self.values(**dict.fromkeys(names, ""))

    def test_nearest_name(self):
        for given, meant in [
            ("TUTTI_check", "TUTTI_CHECK"),
            ("TUTTI_CHECKS", "TUTTI_CHECK"),
            ("TUTTI_VEBROSE", "TUTTI_VERBOSE"),
            ("TUTTI_REMOTESHELL", "TUTTI_REMOTE_SHELL"),
            ("TUTTI_STANDSTILL" + "L" * 500, "TUTTI_STANDSTILL"),
        ]:
            result = self.command(TUTTI, "settings", env={given: "1"})
            self.assert_refused(result, 0, f"{given} is not a setting; the nearest is {meant}\n")

    def test_one_warning_for_a_job(self):
        self.output(self.command(BUILD / "bin/mpicc", "-xc", "-", input=PROGRAM))
        wrong = {"TUTTI_CHEK": "warn"}
        as_by_another_launcher = ["env", "-u", "TUTTI_LOCAL_RANK", "TUTTI_CHEK=1", "./a.out"]
        for result in [
            self.command("./a.out", env=wrong),
            self.mpiexec("-n", "3", "./a.out", env=wrong),
            self.mpiexec("-n", "2", "./a.out", "spawn", env=wrong),
            self.mpiexec("-x", "TUTTI_CHEK", "./a.out", env=wrong),
            self.mpiexec("./a.out", ":", "-env", "TUTTI_CHEK=1", "./a.out"),
            self.mpiexec("-n", "3", *as_by_another_launcher),
        ]:
            self.assertEqual((result.returncode, result.stderr), (0, WARNING), result.args)
