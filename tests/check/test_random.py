"""Random correct programs raise no alarm, and with one call mutated each is caught.

PROGRAMS in the environment sets how many correct ones to run, and TUTTI_TEST_SEED the first."""

import os
import re
import unittest
from concurrent.futures import ThreadPoolExecutor

from reports import BUILD, run

PROGRAMS = int(os.environ.get("PROGRAMS", "300"))
FIRST_SEED = int(os.environ.get("TUTTI_TEST_SEED", "1"))


def run_program(seed, manner):
    """Ranks look for a deadlock as soon as they sleep, which gives the proof much to do."""
    return run(
        2 + seed % 7,
        BUILD / "tests/check/random_program",
        manner,
        TUTTI_TEST_SEED=str(seed),
        TUTTI_STALL="0",
        TUTTI_CHECK="strict" if manner == "exact" else "on",
    )


def false_alarm(seed):
    result = run_program(seed, "exact" if seed % 4 == 0 else "loose")
    return (seed, result.stderr) if result.returncode or result.stderr else None


def miss(seed):
    result = run_program(seed, "mutated")
    headings = re.findall("(?m)^(?:tutti|mpiexec): .*", result.stderr)
    is_caught = len(headings) == 1 and re.search("disagree|truncated|deadlock", headings[0])
    return None if result.returncode and is_caught else (seed, result.stderr)


class Random(unittest.TestCase):
    def assert_none(self, find_fault, count):
        with ThreadPoolExecutor(4) as pool:
            faults = pool.map(find_fault, range(FIRST_SEED, FIRST_SEED + count))
            self.assertEqual([fault for fault in faults if fault], [])

    def test_correct_programs(self):
        self.assert_none(false_alarm, PROGRAMS)

    def test_mutated_programs(self):
        self.assert_none(miss, PROGRAMS // 2)
