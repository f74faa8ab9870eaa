"""Each everyday mistake ends the job with one report, which names its cause and its line."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from reports import HERE, SANITIZE, build, needs_lines, run

MISTAKES = {
    "bcast_against_reduce.c": (2, "disagree on which collective"),
    "bcast_cycle.c": (3, "deadlock"),
    "bcast_from_self.c": (4, "disagree on the root"),
    "bcast_from_self.f": (2, "disagree on the root"),
    "bcast_int_as_float.c": (2, "disagree on the datatype"),
    "bcast_order_long.c": (2, "disagree on the root"),
    "bcast_order_short.c": (2, "disagree on the root"),
    "bcast_unequal_lengths.c": (2, "disagree on the count"),
    "early_return.c": (2, "without calling MPI_Finalize"),
    "gather_row_pointers.c": (2, "(?s)SIGSEGV.*inside MPI_Gather.*recvbuf=.*int \\*\\*"),
    "group_too_large.c": (4, "MPI_ERR_RANK"),
    "null_pointer.c": (2, "SIGSEGV \\(a null pointer"),
    "recv_head_to_head.c": (2, "deadlock"),
    "recv_int_as_float.c": (2, "disagree on the datatype"),
    "recv_ring.f90": (3, "deadlock"),
    "recv_too_short.c": (2, "truncated"),
    "recv_wrong_tag.c": (2, "(?s)deadlock.*with tag 10, but wants tag 20"),
    "send_past_the_end.c": (2, "dest=2 is not a rank"),
    "skipped_barrier.c": (3, "(?s)MPI_Barrier.*MPI_Finalize"),
    "sum_against_max.c": (2, "disagree on the op"),
    "type_not_ready.c": (2, "not committed"),
}
WITHOUT_LINE = {"early_return.c"}  # mpiexec reports it
FOUND_BY_SANITIZERS = {"gather_row_pointers.c", "null_pointer.c"}


@needs_lines
class Mistakes(unittest.TestCase):
    def check(self, source, program):
        if source.suffix != ".c" and not os.environ.get("FORTRAN"):
            self.skipTest("there is no Fortran compiler")
        if SANITIZE and source.name in FOUND_BY_SANITIZERS:
            self.skipTest("the sanitizer reports it first")
        ranks, cause = MISTAKES[source.name]
        build(source, program, "-g")
        result = run(ranks, program)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, cause)
        self.assertEqual(len(re.findall("(?m)^(tutti|mpiexec): ", result.stderr)), 1, result.stderr)
        lines = enumerate(source.read_text().splitlines(), start=1)
        culprits = "|".join(str(number) for number, line in lines if "culprit" in line)
        if source.name not in WITHOUT_LINE:
            self.assertRegex(result.stderr, rf"{source.name}:({culprits})\b")

    def test_each(self):
        with tempfile.TemporaryDirectory(prefix="tutti-test-") as folder:
            for source in sorted((HERE / "mistakes").iterdir()):
                with self.subTest(source.name):
                    self.check(source, Path(folder) / "job")
