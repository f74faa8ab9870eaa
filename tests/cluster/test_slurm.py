"""mpiexec inside a Slurm allocation, and programs that srun starts by itself."""

import subprocess

from cluster import PROBE, AsOnOneMachine, ClusterTest, needs_fabric, probe_lines
from harness import MPIEXEC


class InAnAllocation(AsOnOneMachine, ClusterTest):
    @classmethod
    def setUpClass(cls):
        words = ["salloc", "--quiet", "-N3", "sh", "-c", "env | grep ^SLURM_; echo; cat"]
        holder = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        cls.addClassCleanup(holder.communicate)
        cls.allocation = dict(x[:-1].split("=", 1) for x in iter(holder.stdout.readline, "\n"))

    def options(self, env=(), **overrides):
        return super().options({**self.allocation, **dict(env)}, **overrides)

    def test_host_outside_the_allocation(self):
        result = self.mpiexec("-host", "n2,nowhere", "sleep", "999")
        self.assert_refused(result, 1, "mpiexec: cannot start on host nowhere: srun: ")


@needs_fabric
class Batch(ClusterTest):
    def test_script(self):
        """A lone program is a job of its own, and mpiexec finds the hosts."""
        script = f"#!/bin/sh\n{PROBE}; {MPIEXEC} {PROBE} | sort; touch done"
        options = ["--quiet", "-wn1,n2", "--ntasks-per-node=2", "--output=out"]
        self.output(self.command("sbatch", *options, input=script))
        self.wait_until((self.folder / "done").exists)
        lines = (self.folder / "out").read_text().splitlines()
        self.assertEqual(lines, probe_lines(["n1"]) + probe_lines(["n1", "n1", "n2", "n2"]))


@needs_fabric
class Srun(ClusterTest):
    def srun(self, *words, **options):
        return self.command("srun", "--quiet", "-N2", "-n4", "-wn1,n2", *words, **options)

    def check(self, mode):
        result = self.srun(mode, PROBE)
        if "built without" in result.stderr:
            self.skipTest("Tutti was built without PMIx")
        self.assertEqual(
            sorted(self.output(result).splitlines()), probe_lines(["n1"] * 2 + ["n2"] * 2)
        )
        lines = self.output(self.srun(mode, "-m", "cyclic", PROBE, "system")).splitlines()
        alone = [f"0 of 1 on {host} with 1" for host in ("n1", "n2")] * 2
        self.assertEqual(sorted(lines), sorted(probe_lines(["n1", "n2"] * 2) + alone))
        self.assertNotEqual(self.srun(mode, PROBE, "abort").returncode, 0)

    def test_pmi2(self):
        self.check("--mpi=pmi2")

    def test_pmix(self):
        self.check("--mpi=pmix")

    def test_no_protocol(self):
        result = self.srun(PROBE)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("Use srun --mpi=pmi2, srun --mpi=pmix or mpiexec", result.stderr)
        self.assertEqual(self.output(self.srun(PROBE, env={"TUTTI_ALONE": "1"})).count("0 of 1"), 4)
