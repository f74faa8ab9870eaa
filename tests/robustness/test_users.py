"""Another user gets nothing from a job. The test makes up both users."""

import sys
from pathlib import Path

import test_launchers
from harness import PATIENCE
from stage import SceneTest, as_user

OWNER, OTHER = 60001, 60002
LISTENING = "00010000"

# Calls at some abstract sockets, and prints how many bytes and descriptors it is given.
CALLER = r"""
import socket, sys
calls = [socket.socket(socket.AF_UNIX) for _ in sys.argv[1:]]
for call, name in zip(calls, sys.argv[1:]):
    call.connect("\0" + name)
print("connected", flush=True)
given = 0
for call in calls:
    try:
        call.sendall(bytes(256))
        data, descriptors, _, _ = socket.recv_fds(call, 4096, 4)
        given += len(data) + len(descriptors)
    except ConnectionError:
        pass
print(given)
"""


class Users(SceneTest):
    def setUp(self):
        super().setUp()
        self.launcher, self.scenes, self.env = self.copy_for_everyone()
        self.need("unshare", "--net", *as_user(OTHER), sys.executable, "-c", "")

    def call(self, names, outside=()):
        caller = self.background(*outside, *as_user(OTHER), sys.executable, "-c", CALLER, *names)
        self.assertEqual(caller.stdout.readline(), "connected\n")
        return caller

    def assert_ends(self, process, output=""):
        ending = process.wait(PATIENCE), process.stdout.read(), process.stderr.read()
        self.assertEqual(ending, (0, output, ""))

    def test_cannot_take_a_ranks_place(self):
        """Under another launcher, rank 0 hands out the shared memory."""
        server = test_launchers.TerseServer(2)
        self.addCleanup(server.door.close)

        def start_rank(rank):
            env = {"PMI_PORT": f"127.0.0.1:{server.door.getsockname()[1]}", "PMI_ID": str(rank)}
            return self.background(*as_user(OWNER), self.scenes, "brief_work", env=self.env | env)

        server.store["PMI_process_mapping"] = "(vector,(0,1,2))"
        first = start_rank(0)
        self.wait_until(lambda: "tutti-memory-0" in server.store)
        caller = self.call([server.store["tutti-memory-0"]])
        second = start_rank(1)
        self.assert_ends(caller, "0\n")
        self.assert_ends(first)
        self.assert_ends(second)

    def test_cannot_read_or_query_a_running_job(self):
        """The job has a network namespace of its own, so every socket there is the job's."""
        words = [self.launcher, "-n", "2", "sh", "-c", 'echo $$; exec "$0" serve_until_stopped']
        job = self.background(
            "unshare", "--net", *as_user(OWNER), *words, self.scenes, env=self.env
        )
        *pids, _ = sorted(job.stdout.readline().strip() for _ in range(3))
        sockets = map(str.split, Path(f"/proc/{job.pid}/net/unix").read_text().splitlines())
        names = [words[-1][1:] for words in sockets if words[3] == LISTENING]
        self.assertGreaterEqual(len(names), 3)  # tutti where, a published name and a port
        self.assert_ends(self.call(names, ["nsenter", "--net", f"--target={job.pid}"]), "0\n")

        ranks = [Path("/proc", pid) for pid in pids]
        paths = [path for rank in ranks for path in [*rank.glob("map_files/*"), *rank.glob("fd/*")]]
        paths = [path for path in paths if "memfd" in str(path.readlink())]
        self.assertTrue(paths)
        paths += [rank / "mem" for rank in ranks]
        refusals = self.command(*as_user(OTHER), "head", "-c1", *paths).stderr
        self.assertEqual(refusals.count("Permission denied"), len(paths))
        (self.folder / "stop").touch()
        self.assert_ends(job)
