"""Jobs that start through ssh, and their faults."""

import os
import signal
from pathlib import Path

from cluster import IMPATIENT, PROBE, AsOnOneMachine, ClusterTest, job_processes, needs_fabric
from harness import MPIEXEC, ranks


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


class ThroughSsh(AsOnOneMachine, ClusterTest):
    def test_ctrl_z(self):
        job = self.start_job("n2", preexec_fn=os.setpgrp)
        rank = job_processes("n2")[-1]
        os.killpg(job.pid, signal.SIGTSTP)
        self.wait_until(lambda: state_of(rank) == "T" and state_of(job.pid) == "T")
        os.killpg(job.pid, signal.SIGCONT)
        self.wait_until(lambda: state_of(rank) != "T")
        job.terminate()
        self.assertEqual(self.finish(job).returncode, 143)


class Faults(ClusterTest):
    def hiding(self, folder, host):
        """Settings under which a folder is empty on one host."""
        hide = f"mount -t tmpfs empty {folder}"
        shell = f'f() {{ [ $1 = {host} ] && exec on $1 "{hide}; $2"; exec ssh "$@"; }}; f'
        return {"TUTTI_REMOTE_SHELL": shell}

    def test_unreachable_host(self):
        result = self.mpiexec("-host", "n1,nowhere,n2", "sleep", "999")
        self.assert_refused(result, 1, "cannot start on host nowhere: ssh: connect to host")

    def test_refused_login(self):
        words = ["-host", "n2,stranger@n3", "sleep", "999"]
        result = self.mpiexec(*words, env={"TUTTI_FANOUT": "1"})
        self.assert_refused(result, 1, "cannot start on host stranger@n3 from n2: ")
        self.assertIn("Permission denied", result.stderr)

    def test_things_missing_on_one_host(self):
        (self.folder / "bin").mkdir()
        (self.folder / "bin/app").symlink_to("/bin/sleep")
        words = ["-host", "n2,n3", self.folder / "bin/app", "999"]
        result = self.mpiexec(*words, env=self.hiding(self.folder / "bin", "n3"))
        self.assert_refused(result, 127, f"rank 1 on n3 cannot run '{self.folder}/bin/app'")
        result = self.mpiexec(*words, cwd=self.folder / "bin", env=self.hiding(self.folder, "n3"))
        self.assert_refused(result, 1, f"rank 1 on n3 cannot enter '{self.folder}/bin'")
        result = self.mpiexec(*words, env=self.hiding(MPIEXEC.parent, "n3"))
        self.assert_refused(result, 1, "cannot start on host n3: ")
        self.assertIn(str(MPIEXEC), result.stderr)

    def test_cut_link(self):
        self.addCleanup(self.set_link, "n3", "up")
        flood = "echo up; await cut; setsid sleep 999 & exec yes >&2"  # so that every buffer fills
        job = self.start_job(
            "n2,n3", f"((rank)) || {{ echo up; exec sleep 999; }}; {flood}", env=IMPATIENT
        )
        self.set_link("n3", "down")
        (self.folder / "cut").touch()
        self.assert_refused(self.finish(job), 1, "mpiexec: lost host n3: no answer for 2 s")
        self.wait_until(lambda: not job_processes())

    @needs_fabric
    def test_killed_rank_is_the_only_report(self):
        job = self.start("-host", "n1,n2,n3", PROBE, "loop")
        self.read_until(job.stdout.fileno(), "up\n")
        os.kill(job_processes("n3")[-1], signal.SIGKILL)
        self.assert_refused(self.finish(job), 137, "mpiexec: rank 2 on n3 was killed by SIGKILL")

    @needs_fabric
    def test_cut_link_under_messages(self):
        self.addCleanup(self.set_link, "n3", "up")
        job = self.start("-host", "n1,n2,n3", PROBE, "loop", env=IMPATIENT)
        self.read_until(job.stdout.fileno(), "up\n")
        self.set_link("n3", "down")
        self.assert_refused(self.finish(job), 1, "mpiexec: lost host n3: no answer for 2 s")
        self.wait_until(lambda: not job_processes())

    def test_short_outage(self):
        job = self.start_job("n2", "echo up; await cut; echo sent; touch sent")
        self.set_link("n2", "down")
        self.addCleanup(self.set_link, "n2", "up")
        (self.folder / "cut").touch()
        self.wait_until((self.folder / "sent").exists)
        self.set_link("n2", "up")
        self.assertEqual(self.output(self.finish(job)), "sent\n")

    def test_leftovers_are_stopped(self):
        self.assertEqual(self.sorted_lines("-host", "n2", *ranks(1, "sleep 999 & echo a")), ["a"])
