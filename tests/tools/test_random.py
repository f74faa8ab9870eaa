"""Seeded random command lines, PMI traffic and output."""

import os
import random
import sys

from harness import CommandTest

# Writes its file in pieces of random size.
WRITER = """
import os, random, sys
data = open(os.environ["PMI_RANK"], "rb").read()
sizes = random.Random(len(data))
while data:
    data = data[os.write(1, data[: sizes.choice([1, 7, 300, 4096, 70000])]) :]
"""


class Random(CommandTest):
    def assert_orderly(self, result, statuses):
        self.assertIn(result.returncode, statuses, result.stderr)
        self.assertRegex(result.stderr, r"\A(mpiexec: .*\n)?\Z")

    def test_command_lines(self):
        words = "-n -np 2 0 -1 : : -x -env -genv A A=b = -l -- - -wdir . --bind-to core: --check="
        words = [*words.split(), "--np=2", "--map-by", "--mca", "", "true", "true", "true"]
        for seed in range(300):
            dice = random.Random(seed)
            line = dice.choices(words, k=dice.randrange(8))
            with self.subTest(line):
                self.assert_orderly(self.mpiexec(*line), (0, 1, 2, 126, 127))

    def test_pmi_traffic(self):
        commands = ["init", "get", "put", "barrier_in", "finalize", "get_maxes", "get_my_kvsname"]
        commands += ["get_board", "get_memory", "roll key=0 value=0", "roll key=1 value=1"] * 2
        commands += [f"roll key={step} value=0" for step in range(1, 7)] + ["claim_report"]
        fields = ["key=a", "key=", "value=b", "value=" + "v" * 1024, "pmi_version=1", "=", "", "\0"]
        for seed in range(60 * int(os.environ.get("FUZZ_SCALE", 1))):
            dice = random.Random(seed)
            lines = [
                " ".join(
                    [f"cmd={dice.choice(commands)}", *dice.choices(fields, k=dice.randrange(6))]
                )
                for _ in range(dice.randrange(40))
            ]
            (self.folder / "traffic").write_text("\n".join(lines))
            with self.subTest(seed):
                result = self.mpiexec(
                    "-n", str(1 + seed % 3), "bash", "-c", "cat traffic >&$PMI_FD"
                )
                self.assert_orderly(result, (0, 1))

    def test_tagged_output_keeps_each_ranks_text_apart(self):
        for seed in range(5):
            dice = random.Random(seed)
            texts = [
                "".join(f"{letter * dice.choice([0, 1, 80, 5000])}\n" for _ in range(300))
                for letter in "abcd"
            ]
            for rank, text in enumerate(texts):
                (self.folder / str(rank)).write_text(text)
            output = self.output(self.mpiexec("-l", "-n", "4", sys.executable, "-c", WRITER))
            seen = [""] * 4
            for line in output.splitlines(keepends=True):
                seen[int(line[1])] += line[4:]
            self.assertTrue(seen == texts, f"seed {seed}")
