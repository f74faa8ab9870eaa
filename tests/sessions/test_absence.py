"""A session waits for no process outside its groups. Inside ../cluster/with-hosts, the even ranks
are on one host and the odd ones on another."""

import os

from harness import BUILD, CommandTest

STEPS = BUILD / "tests/sessions/session_steps"
HOSTS = os.environ.get("CLUSTER_HOSTS")


class Absence(CommandTest):
    def job(self, *scripts):
        """Each rank runs programs one after another; semicolons part their steps."""
        words = ["-host", ",".join([HOSTS] * len(scripts))] if HOSTS else []
        for script in scripts:
            programs = " && ".join(f'"$0" {steps}' for steps in script.split(";"))
            words += ["-n", "1", "sh", "-c", programs, STEPS, ":"]
        return self.mpiexec(*words[:-1], env={"TUTTI_REMOTE_SHELL": "on"})

    def passes(self, *scripts):
        self.output(self.job(*scripts))

    def fails(self, text, *scripts):
        result = self.job(*scripts)
        self.assertIn(text, result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_a_process_that_outlasts_the_others(self):
        member = "open self sum:123 close"
        self.passes("await:done", member, member, member + "; mark:done")

    def test_a_host_without_mpi(self):
        self.passes("open sum:02 close; mark:done", "await:done", "open sum:02 close")

    def test_groups_that_come_after_others_have_left(self):
        first, second = "open sum:01 close; mark:gone", "await:gone open sum:23 close"
        self.passes(first, first, second, second)

    def test_a_latecomer(self):
        self.passes("open self mark:early sum:01 close", "await:early open sum:01 close")

    def test_mpi_init_beside_sessions(self):
        self.passes("open self mark:early init finalize close", "await:early init finalize")

    def test_the_next_program_starts_afresh(self):
        self.passes(
            "open self close; mark:gone init finalize", "await:gone open close; init finalize"
        )

    def test_some_come_back_after_mpi_finalize(self):
        member = "init finalize open sum:12 close"
        self.passes("init finalize await:done", member, member + "; mark:done")

    def test_one_had_a_session_before_mpi_finalize(self):
        after = "finalize open sum:01 close"
        self.passes(f"init open close {after}", f"init {after}")

    def test_a_member_that_never_comes(self):
        self.fails("rank 1 of mpi://WORLD has ended without joining", "open sum:01 close", "")

    def test_mpi_init_still_needs_all(self):
        for script in ("init", "open init"):
            self.fails("exited without calling MPI_Init", script, "")

    def test_a_deadlock_is_still_proved(self):
        self.fails("tutti: deadlock", "open starve:01 close", "open starve:01 close", "await:never")
