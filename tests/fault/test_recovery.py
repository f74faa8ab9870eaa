"""Jobs that lose one to three ranks, or a host, at random moments.

KILLS sets how many jobs of each program, and TUTTI_TEST_SEED the seed of the first.
"""

import collections
import os
import random
import re

import stage
from harness import BUILD, HOST, MPIEXEC, PATIENCE

SOLVER = BUILD / "tests/fault/fault_solver"
STORM = BUILD / "tests/fault/fault_storm"
POINTS, STEPS = 65536, 600
HEAT = sum(point * point + STEPS // 2 for point in range(POINTS))
DEATH = re.compile(r"mpiexec: rank (\d+) on (\S+) was (killed by SIGKILL|lost with its host)")


def draw_job(seed):
    """Returns each rank's host, and the reaper's settings."""
    dice = random.Random(seed)
    hosts, longest = [HOST] * dice.randint(4, 12), 30_000
    if len(stage.LAYOUTS) > 1 and seed % 4 == 0:
        hosts, longest = list(dice.choice(["abcd", "aabb", "aabbcc", "abcabc", "aaabcc"])), 100_000
    kind = "HOST" if hosts[0] != HOST and dice.random() < 0.5 else "RANK"
    victims = dice.sample(range(len(hosts)), 1 if kind == "HOST" else dice.randint(1, 3))
    first, gap = longest * dice.random() ** 2, dice.choice([100, 3000, longest / 2])
    settings = {
        f"REAP_{kind}_{rank}": str(1 + int(first + gap * dice.random())) for rank in victims
    }
    return hosts, settings | {"TUTTI_CHECK": "strict" if seed % 3 == 0 else "on"}


class Recovery(stage.SceneTest):
    def survive(self, hosts, settings, *command):
        """Returns the job's output, and how many ranks have died."""
        words = [MPIEXEC, "--with-ft", "ulfm", "--timeout", str(PATIENCE // 2)]
        words += ["-host", ",".join(hosts), *command]
        env = settings | dict.fromkeys(("TMPDIR", "HOME"), str(self.folder))
        with self.leaving_nothing() as (witness, _):
            result = self.command(*self.outside, *words, env=env, pass_fds=[witness])
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = [line for line in result.stderr.splitlines() if "lost host" not in line]
        deaths = [DEATH.match(line) for line in lines]
        self.assertTrue(deaths and all(deaths), result.stderr)
        self.assertEqual(len({death[1] for death in deaths}), len(deaths), result.stderr)
        for death in deaths:
            self.assertEqual(hosts[int(death[1])], death[2])
        return result.stdout, len(deaths)

    def repeat(self, answer, *command):
        self.outside = self.isolated("mount --bind . /dev/shm", network=True)
        first = int(os.environ.get("TUTTI_TEST_SEED", 1))
        tally = collections.Counter()
        for seed in range(first, first + int(os.environ.get("KILLS", 8))):
            hosts, settings = draw_job(seed)
            with self.subTest(seed=seed, hosts=hosts, **settings):
                settings["TUTTI_TEST_SEED"] = str(seed)
                output, deaths = self.survive(hosts, settings, *command)
                self.assertRegex(output, rf"\A({answer}\n)+\Z")
                tally["one host" if hosts[0] == HOST else "several hosts", deaths] += 1
        for (place, deaths), jobs in sorted(tally.items()):
            print(f"{command[0].name}: {jobs:4} jobs on {place} lost {deaths} ranks")

    def test_solver(self):
        self.repeat(rf"ok heat {HEAT}\.0 on \d+ ranks", SOLVER)

    def test_storm(self):
        self.repeat("ok", STORM, "60")
