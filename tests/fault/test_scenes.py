"""Plays scenes.c, and reads what is said of each death."""

import os
import unittest

from harness import BUILD, HOST, SOURCE, CommandTest
from loopback import SETTINGS

SCENES = BUILD / "tests/fault/fault_scenes"
SURVIVING = ["--with-ft", "ulfm"]
HAS_FABRIC = os.environ.get("HAS_FABRIC") == "1"


def killed(rank, host=HOST):
    return f"mpiexec: rank {rank} on {host} was killed by SIGKILL"


class Scenes(CommandTest):
    def play(self, scene, hosts, options=SURVIVING):
        hosts = [HOST] * hosts if isinstance(hosts, int) else hosts
        return self.mpiexec(*options, "-host", ",".join(hosts), SCENES, scene, env=SETTINGS)

    def assert_says(self, result, status, *starts):
        lines = sorted(result.stderr.splitlines())
        self.assertEqual((result.returncode, len(lines)), (status, len(starts)), result.stderr)
        for line, start in zip(lines, sorted(starts), strict=True):
            self.assertTrue(line.startswith(start), result.stderr)

    def survives(self, scene, hosts, *victims):
        """On one host, and on those that `hosts` has a letter for."""
        for layout in [[HOST] * len(hosts), *([hosts] if HAS_FABRIC else [])]:
            with self.subTest(scene=scene, hosts=layout):
                deaths = [killed(rank, layout[rank]) for rank in victims]
                self.assert_says(self.play(scene, layout), 0, *deaths)

    def test_messages(self):
        self.survives("messages", "aab", 2)
        self.survives("wildcards", "aba", 2)
        self.survives("threads_all_wake", "ab", 1)

    def test_inside_a_message(self):
        for scene in "writing_a_short", "writing_a_long", "reading_a_long":
            self.survives(f"{scene}_message", "abb", 1)

    def test_windows_and_files(self):
        self.survives("holding_a_lock", "aba", 1)
        self.survives("with_a_file", "abb", 0)

    def test_agreements(self):
        self.survives("agreements", "aaaaaabbbbbb", 0, 1)
        self.survives("two_groups", "aabb", 1)

    def test_revoking(self):
        self.survives("revoking", "aabb")
        self.output(self.play("revoking", 40))
        self.output(self.play("revoking", 4, options=[]))

    def test_a_replacement(self):
        result = self.play("replacement", 3)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(result.stderr.count("was killed by SIGKILL"), 2, result.stderr)

    def test_aborting_a_part(self):
        self.assert_says(
            self.play("aborting_a_part", 4, ["-disable-auto-cleanup"]),
            0,
            f"mpiexec: rank 1 on {HOST} was ended by MPI_Abort with code 9",
            f"mpiexec: rank 3 on {HOST} was ended by rank 1's MPI_Abort with code 9",
        )
        self.assertEqual(self.play("aborting_a_part", 4, options=[]).returncode, 9)

    def test_forgetting_to_revoke(self):
        result = self.play("forgetting_to_revoke", 3)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"(?s)tutti: deadlock.*ank 0 has died.*MPIX_Comm_revoke")

    def test_the_exit_status(self):
        self.assertEqual(self.play("exits", 3).returncode, 5)
        self.assert_says(self.play("all_die", 2), 137, killed(0), killed(1))
        result = self.play("errors_are_fatal", 3)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("MPI_Barrier: rank 1 of MPI_COMM_WORLD has died", result.stderr)

    def test_without_the_option_a_death_ends_the_job(self):
        self.assert_says(self.play("messages", 3, options=[]), 137, killed(2))
        self.assertEqual(self.output(self.play("attribute", 1, ["--with-ft", "no"])), "0\n")
        self.assertEqual(self.output(self.play("attribute", 1)), "1\n")

    def test_the_course_s_solver(self):
        result = self.mpiexec(*SURVIVING, "-n", "6", BUILD / "tests/fault/fault_solver", "2")
        self.assert_says(result, 0, killed(2))
        self.assertRegex(result.stdout, r"^ok heat \S+ on 5 ranks\n$")

    @unittest.skipUnless(os.environ.get("FORTRAN"), "there is no Fortran compiler")
    def test_fortran(self):
        for form in 77, 90, 2008:
            source = SOURCE / "tests/fault/recover.F90"
            self.output(self.command(BUILD / "bin/mpifort", f"-DFORM={form}", source))
            self.assert_says(self.mpiexec(*SURVIVING, "-n", "3", "./a.out"), 0, killed(1))
