"""Ranks that are wrapped, fork, take signals, or lack their streams."""

import os
import random
import signal
import sys
import time

from harness import PATIENCE
from stage import LAYOUTS, SCENES, SceneTest

TWO = ["-n", "2"]


class Wrapped(SceneTest):
    def test_shell(self):
        self.passes("brief_work", inside=["sh", "-c", '"$@"; exit', "sh"])

    def test_python(self):
        script = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
        self.passes("brief_work", inside=[sys.executable, "-c", script])

    def test_python_that_closes_descriptors(self):
        probe = "import ctypes, os; own = os.pidfd_open(os.getpid())\n"
        probe += "assert ctypes.CDLL(None).syscall(438, own, 1, 0) > 0"
        self.need(sys.executable, "-c", probe)  # pidfd_getfd, which Docker denies
        script = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
        self.passes("brief_work", inside=[sys.executable, "-c", script] * 2)

    def test_gdb(self):
        gdb = ["gdb", "-nx", "-batch", "-readnever", "-return-child-result", "-ex", "run", "--args"]
        self.need(*gdb, "true")
        result = self.play("brief_work", inside=gdb, layout=TWO)
        self.assertEqual((result.returncode, result.stdout.count("exited normally")), (0, 2))

    def test_valgrind_finds_nothing(self):
        valgrind = ["valgrind", "-q", "--error-exitcode=9"]
        self.need(*valgrind, "--version")
        self.passes("brief_work", inside=valgrind, layout=TWO)


class Busy(SceneTest):
    def test_fork_system_and_popen(self):
        for layout in LAYOUTS:
            self.passes("start_processes", layout=layout)

    def test_frequent_signals(self):
        for layout in LAYOUTS:
            self.passes("everything", layout=layout, env={"ALARMS": "1"})

    def test_stopped_and_continued(self):
        """One pause is long enough for the others to look for a deadlock."""
        dice = random.Random(1)
        job = self.start("-n", "3", SCENES, "work_until_stopped")
        pids = [job.pid, *(int(job.stdout.readline()) for _ in range(3))]
        for pause in [0.002] * 40 + [2]:
            victims = dice.sample(pids, dice.randint(1, 4)) if pause < 1 else pids[-1:]
            for number in (signal.SIGSTOP, signal.SIGCONT):
                for pid in victims:
                    os.kill(pid, number)
                time.sleep(pause if number == signal.SIGSTOP else 0.002)
        (self.folder / "stop").touch()
        self.assertEqual((job.communicate(timeout=PATIENCE)[1], job.returncode), ("", 0))

    def test_closed_or_full_streams(self):
        for redirection in (">&-", "<&- >&- 2>&-", ">/dev/full 2>&1"):
            with self.subTest(redirection):
                inside = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
                self.passes("everything", inside=inside)


class Ending(SceneTest):
    def test_abort_from_a_handler_that_interrupts_a_call(self):
        for threads in ({}, {"THREADS": "1"}) * 10:
            result = self.play("abort_from_handler", layout=["-n", "1"], env=threads)
            self.assert_blames(result, 0, signal.SIGALRM, "called MPI_Abort")

    def test_a_thread_that_waits_for_input_holds_nothing_up(self):
        for scene, text in {"abort": "called MPI_Abort", "err": "MPI_ERR_RANK"}.items():
            result = self.play(scene + "_beside_reader", layout=["-n", "1"])
            self.assertIn(text, result.stderr)
            self.assertEqual((self.folder / "log").read_text(), "last words")
