"""A job that spans hosts makes one report, with the source lines of all its ranks."""

import re
import unittest
from pathlib import Path

from harness import BUILD
from loopback import SCENES, LoopbackTest

SOURCE = Path(__file__).with_name("scenes.c").read_text()


def line_of(label):
    return f"scenes.c:{SOURCE[: SOURCE.index(f'/* @{label} */')].count(chr(10)) + 1}"


@unittest.skipUnless((BUILD / "libexec/tutti-lines").exists(), "Tutti was built without libdw")
class Reports(LoopbackTest):
    def report(self, hosts, scene, **settings):
        result = self.run_on(hosts, SCENES, scene, ASAN_OPTIONS="handle_segv=0", **settings)
        self.assertEqual(
            len(re.findall("^(tutti|mpiexec):", result.stderr, re.M)), 1, result.stderr
        )
        self.assertEqual(result.returncode == 0, "warning" in result.stderr)
        return result.stderr

    def test_the_sender_is_named_though_it_never_answers(self):
        report = self.report("ab", "wrong_type")
        self.assertRegex(report, f"rank 0 .*{line_of('sends')}")
        self.assertRegex(report, f"rank 1 .*{line_of('receives')}")

    def test_deadlock(self):
        report = self.report("abca", "threads_deadlock")
        self.assertIn("tutti: deadlock", report)
        self.assertEqual(report.count(line_of("stuck")), 4, report)

    def test_crash_on_every_host(self):
        self.assertIn(line_of("crashes"), self.report("abc", "all_crash"))

    def test_warning_on_every_host(self):
        self.assertIn("MPI_FLOAT", self.report("abc", "all_warn", TUTTI_CHECK="warn"))
