"""SIGKILL for a random rank, agent or launcher at a random moment.

KILLS sets how many, and TUTTI_TEST_SEED the seed of the first.
"""

import collections
import os
import random
import re
import signal
import struct
import time

from harness import BUILD, HOST, MPIEXEC
from stage import LAYOUTS, SceneTest

MORTAL = BUILD / "tests/robustness/mortal"
STAGES = ["starting", "working", "finalizing", "finalized"]
SELF, RUNNER, GUARD = range(3)  # mpiexec and its agents are two processes each
RECORD = struct.Struct("qq")


class Kills(SceneTest):
    def strike(self, hosts, rank, generations, dice):
        """Returns mpiexec's result, the stage, and the seconds until the last process had gone."""
        stage = dice.choice([0, 0, 1, 1, 2, 2, 3])
        longest = [3000, 10000, 300, 300][stage] * (100 if stage == 0 and hosts[0] != HOST else 1)
        delay = 1 + int(longest * dice.random() ** 2)
        env = dict.fromkeys(("TMPDIR", "HOME"), str(self.folder))
        env |= {"TUTTI_FANOUT": dice.choice("12"), "TUTTI_TEST_SEED": str(delay)}
        with self.leaving_nothing() as (witness, written):
            words = ["-host", ",".join(hosts), MORTAL, rank, generations, stage, delay, witness]
            command = [*self.outside, MPIEXEC, *map(str, words)]
            result = self.command(*command, env=env, pass_fds=[witness])
        stage, struck = RECORD.unpack_from(written)
        return result, STAGES[stage], (time.monotonic_ns() - struck) / 1e9

    def judge(self, result, host, rank, generations, stage):
        """Returns what was killed."""
        if generations == SELF:
            self.assert_refused(result, 137, f"rank {rank} on {host} was killed by SIGKILL")
            return "rank"
        if host != HOST:
            if result.returncode or not stage.startswith("finaliz"):  # or its work was done
                self.assert_refused(result, 1, f"lost host {host}")
            return "agent"
        if generations == RUNNER:
            self.assert_refused(result, 137, "the process that ran the job was killed by signal 9")
        else:
            self.assertEqual(result.returncode, -signal.SIGKILL)
            self.assertFalse(re.search(r"rank \d", result.stderr), result.stderr)
        return "launcher"

    def test_kills(self):
        self.outside = self.isolated("mount --bind . /dev/shm", network=True)
        first = int(os.environ.get("TUTTI_TEST_SEED", 1))
        times = collections.defaultdict(list)
        for seed in range(first, first + int(os.environ.get("KILLS", 25))):
            dice = random.Random(seed)
            hosts = [HOST] * dice.randint(2, 8)
            if len(LAYOUTS) > 1 and seed % 5 == 0:
                hosts = dice.choice([["a", "b"], ["a", "b", HOST], ["a", "a", "b", "c"]])
            rank = dice.randrange(len(hosts))
            generations = dice.choice([SELF, SELF, RUNNER, GUARD])
            with self.subTest(seed=seed, hosts=hosts, rank=rank, generations=generations):
                result, stage, seconds = self.strike(hosts, rank, generations, dice)
                victim = self.judge(result, hosts[rank], rank, generations, stage)
                times[victim, stage].append(seconds)
        for (victim, stage), seconds in sorted(times.items()):
            print(f"{victim:9}{stage:11}{len(seconds):4} kills, slowest end {max(seconds):.3f} s")
