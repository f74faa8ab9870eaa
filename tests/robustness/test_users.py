"""Another user gets nothing from a job. Both users, and the job's network, are the test's own."""

import sys
from pathlib import Path

from harness import PATIENCE
from stage import SceneTest, as_user

OWNER, OTHER = 60001, 60002

# Calls at every listening socket, and prints how many bytes and descriptors it was given.
CALLER = r"""
import socket
lines = [line.split() for line in open("/proc/net/unix")]
calls = []
for name in [words[-1] for words in lines if words[3] == "00010000"]:
    calls.append(socket.socket(socket.AF_UNIX))
    calls[-1].connect("\0" + name[1:])
print(len(calls), flush=True)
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
    def start_job(self, scene):
        """Rank 1 is held back until a file named "go" appears."""
        mpiexec, scenes, self.env = self.copy_for_everyone()
        self.need("unshare", "--net", *as_user(OTHER), sys.executable, "-c", "")
        hold = 'echo $$; while [ $PMI_RANK = 1 ] && [ ! -e go ]; do sleep 0.01; done; exec "$@"'
        words = ["unshare", "--net", *as_user(OWNER), mpiexec, "-n", "2", "sh", "-c", hold, "sh"]
        self.job = self.background(*words, scenes, scene, env=self.env)
        self.ranks = [int(self.job.stdout.readline()) for _ in range(2)]

    def call(self, user):
        words = ["nsenter", "--net", f"--target={self.job.pid}", *as_user(user)]
        caller = self.background(*words, sys.executable, "-c", CALLER)
        self.assertGreater(int(caller.stdout.readline()), 0)
        return caller

    def finish(self):
        (self.folder / "stop").touch()
        self.assertEqual((self.job.communicate(timeout=PATIENCE)[1], self.job.returncode), ("", 0))

    def rank_listens(self):
        lines = map(str.split, Path(f"/proc/{self.job.pid}/net/unix").read_text().splitlines())
        listeners = {f"socket:[{words[6]}]" for words in lines if words[3] == "00010000"}
        links = self.command("readlink", *self.descriptors()).stdout.split()
        return listeners.intersection(links)

    def descriptors(self):
        return [path for pid in self.ranks for path in Path(f"/proc/{pid}/fd").iterdir()]

    def test_cannot_take_a_ranks_place_at_the_start(self):
        self.start_job("brief_work")
        self.wait_until(self.rank_listens)
        caller = self.call(OTHER)
        (self.folder / "go").touch()
        self.assertEqual(caller.communicate(timeout=PATIENCE), ("0\n", ""))
        self.finish()

    def test_cannot_read_or_query_a_running_job(self):
        (self.folder / "go").touch()
        self.start_job("serve_until_stopped")
        self.assertEqual(self.job.stdout.readline(), "serving\n")
        self.assertEqual(self.call(OTHER).communicate(timeout=PATIENCE), ("0\n", ""))
        mapped = [path for pid in self.ranks for path in Path(f"/proc/{pid}/map_files").iterdir()]
        shared = [path for path in mapped if "memfd" in str(path.readlink())]
        paths = [*shared, *self.descriptors(), *(f"/proc/{pid}/mem" for pid in self.ranks)]
        refusals = self.command(*as_user(OTHER), "head", "-c1", *paths).stderr
        self.assertEqual(refusals.count("Permission denied"), len(paths))
        self.assertTrue(shared)
        self.finish()
