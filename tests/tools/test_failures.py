"""Who is blamed when a job fails, with what status, and that no process is left."""

import fcntl
import os
import signal
import subprocess
import sys
import termios

from harness import HOST, MPIEXEC, PATIENCE, CommandTest, is_alive, ranks

WAITER = ranks(1, "init; barrier; sleep 999")


def unread_bytes(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


class Blame(CommandTest):
    def rank_1_does(self, script):
        return self.mpiexec(*WAITER, ":", *ranks(1, "ulimit -c 0; " + script), ":", *WAITER)

    def test_causes(self):
        for script, status, cause in [
            ("exit 7", 7, "exited with status 7\n"),
            ("init; exit 7", 7, "exited with status 7 without calling MPI_Finalize"),
            ("init; barrier", 1, "exited with status 0 without calling MPI_Finalize"),
            ("init; init", 1, "started a second MPI program after the first one ended without"),
            ("true", 1, "exited without calling MPI_Init"),
            ("init; finalize", 1, "exited while other ranks wait for it"),
            ("init; kill -SEGV $$", 139, "was killed by SIGSEGV"),
            ("init; kill -KILL $$", 137, "was killed by SIGKILL"),
            ("init; kill -INT $$", 130, "was killed by SIGINT"),
            ("kill -40 $$", 168, "was killed by signal 40"),
        ]:
            with self.subTest(script):
                self.assert_blames(self.rank_1_does(script), 1, status, cause)

    def test_abort_codes(self):
        for code, status in {5: 5, 0: 0, 256: 1, 258: 2, -1: 255}.items():
            for afterwards in ("exit 99", "sleep 999"):
                result = self.rank_1_does(f"init; tell 'cmd=abort exitcode={code}'; {afterwards}")
                self.assert_blames(result, 1, status, f"called MPI_Abort with code {code}\n")

    def test_abort_from_inside_a_barrier(self):
        script = "init; tell cmd=barrier_in 'cmd=abort exitcode=4'; sleep 999"
        result = self.mpiexec(*ranks(1, script), ":", "sleep", "999")
        self.assert_blames(result, 0, 4, "called MPI_Abort")

    def test_rank_that_left_before_the_others_began_to_wait(self):
        late = ranks(1, "await_exit pid; init; barrier")
        result = self.mpiexec(*late, ":", *ranks(1, "echo $$ >pid"))
        self.assert_blames(result, 1, 1, "exited without calling MPI_Init")

    def test_time_limit(self):
        result = self.mpiexec("-n", "2", "sleep", "999", env={"MPIEXEC_TIMEOUT": "1"})
        self.assert_refused(result, 124, "stopping the job after 1 s (MPIEXEC_TIMEOUT")
        for limit in ("999", "0", "-1"):
            self.output(self.mpiexec("sleep", "0.05", env={"MPIEXEC_TIMEOUT": limit}))
        self.assert_refused(self.mpiexec("true", env={"MPIEXEC_TIMEOUT": "1h"}), 2, "whole number")

    def test_many_failures_give_one_line(self):
        self.assert_refused(self.mpiexec("-n", "32", "false"), 1, "exited with status 1")

    def test_shells_around_stopped_ranks_say_nothing(self):
        wrapped = ranks(16, "init; barrier; sleep 999; echo went on >&2")
        result = self.mpiexec(*wrapped, ":", *ranks(1, "init; barrier; exit 3"))
        self.assert_blames(result, 16, 3, "exited with status 3")

    def test_last_words_come_before_the_verdict(self):
        lines = self.rank_1_does("seq 30000 >&2; printf bye >&2; exit 3").stderr.splitlines()
        verdict = f"mpiexec: rank 1 on {HOST} exited with status 3"
        self.assertEqual(lines[-3:], ["30000", "bye", verdict])

    def test_failure_after_finalize_lets_the_others_finish(self):
        early = ranks(1, "init; finalize; echo $$ >pid; exit 6")
        result = self.mpiexec(
            *early, ":", *ranks(1, "init; finalize; await_exit pid; sleep 1; pwd")
        )
        self.assert_blames(result, 0, 6, "exited with status 6\n")
        self.assertEqual(result.stdout, f"{self.folder}\n")

    def test_rank_that_reports_for_itself(self):
        for ending, status in {
            "tell 'cmd=abort exitcode=9'; sleep 999": 9,
            "kill -SEGV $$": 139,
            "exit 0": 1,
        }.items():
            result = self.rank_1_does(f"init; echo report >&2; ask cmd=claim_report; {ending}")
            self.assertEqual((result.returncode, result.stderr), (status, "report\n"))

    def test_reporter_may_take_its_time_while_others_fail(self):
        script = "init; ask cmd=claim_report; touch told; sleep 1; echo report >&2"
        reporter = ranks(1, f"ulimit -c 0; {script}; kill -ABRT $$")
        other = ranks(1, "init; await told; tell cmd=claim_report 'cmd=abort exitcode=2'; exit 2")
        result = self.mpiexec(*other, ":", *reporter)
        self.assertEqual((result.returncode, result.stderr), (134, "report\n"))


class Signals(CommandTest):
    def test_ranks_hear_the_signal_and_are_not_blamed(self):
        for name in ("INT", "TERM", "HUP"):
            number = signal.Signals["SIG" + name]
            script = f"trap 'echo saved; exit 3' {name}; init; barrier; echo $rank; hear"
            job = self.start(*ranks(2, script), preexec_fn=lambda: signal.signal(1, signal.SIG_DFL))
            job.stdout.readline(), job.stdout.readline()
            job.send_signal(number)
            self.assertEqual(job.wait(PATIENCE), 128 + number)
            self.assertEqual((job.stdout.read(), job.stderr.read()), ("saved\nsaved\n", ""))

    def test_the_child_of_any_thread_hears_it(self):
        program = """if True:
            import signal, subprocess, sys, threading
            signal.signal(signal.SIGTERM, lambda *_: None)
            threading.Thread(target=subprocess.run, args=[sys.argv[1:]]).start()"""
        child = "trap 'echo saved; exit' TERM; echo up; read line"
        job = self.start(sys.executable, "-c", program, "bash", "-c", child)
        job.stdout.readline()
        job.terminate()
        self.assertEqual((job.wait(PATIENCE), job.stdout.read()), (143, "saved\n"))

    def test_user_signal_is_passed_on(self):
        job = self.start(*ranks(1, "trap 'echo poked; exit' USR1; echo up; await never"))
        job.stdout.readline()
        job.send_signal(signal.SIGUSR1)
        self.assertEqual((job.wait(PATIENCE), job.stdout.read()), (0, "poked\n"))

    def test_nohup(self):
        script = "echo up; read line; sleep 0.1; echo $line"
        job = self.start(*ranks(1, script), preexec_fn=lambda: signal.signal(1, signal.SIG_IGN))
        job.stdout.readline()
        job.send_signal(signal.SIGHUP)
        self.assertEqual((job.communicate("alive\n", PATIENCE)[0], job.returncode), ("alive\n", 0))


class NothingOutlivesTheJob(CommandTest):
    def start_stubborn_job(self, ending="wait"):
        """Each rank has a child in another session, and neither obeys SIGTERM."""
        script = "trap '' TERM; setsid sleep 999 & echo $PPID $$ $!; await go; " + ending
        job = self.start(*ranks(2, script))
        self.pids = [int(pid) for _ in range(2) for pid in job.stdout.readline().split()]
        self.assertTrue(all(map(is_alive, self.pids)))
        (self.folder / "go").touch()
        if ending == "yes":  # with this much unread, mpiexec is about to block in write
            self.wait_until(lambda: unread_bytes(job.stdout) >= 32768)
        return job

    def assert_ends(self, job, status):
        self.assertEqual(job.wait(PATIENCE), status)
        self.assertEqual(list(filter(is_alive, self.pids)), [])

    def test_success(self):
        self.assert_ends(self.start_stubborn_job("true"), 0)

    def test_failure_with_a_stopped_rank(self):
        self.assert_ends(self.start_stubborn_job("((rank)) || exit 3; kill -STOP $$"), 3)

    def test_sigterm(self):
        job = self.start_stubborn_job()
        job.terminate()
        self.assert_ends(job, 143)

    def test_sigterm_while_nobody_reads_the_output(self):
        job = self.start_stubborn_job("yes")
        job.terminate()
        self.assert_ends(job, 143)

    def test_sigkill(self):
        for ending in ("wait", "yes"):
            job = self.start_stubborn_job(ending)
            job.kill()
            self.wait_until(lambda: not any(map(is_alive, self.pids)))
            (self.folder / "go").unlink()

    def test_sigkill_to_the_inner_process(self):
        job = self.start_stubborn_job()
        os.kill(self.pids[0], signal.SIGKILL)
        self.assert_ends(job, 137)

    def test_children_of_the_calling_shell_are_spared(self):
        script = 'sleep 999 >/dev/null 2>&1 & echo $!; exec "$0" false'
        pid = int(self.command("sh", "-c", script, MPIEXEC, stderr=subprocess.DEVNULL).stdout)
        self.assertTrue(is_alive(pid))
        os.kill(pid, signal.SIGKILL)
