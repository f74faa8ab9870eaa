"""Runs scenes.c for the tests beside this file."""

import contextlib
import os
import select
import shutil
import subprocess

from harness import BUILD, MPIEXEC, PATIENCE, CommandTest
from loopback import SETTINGS

SCENES = BUILD / "tests/robustness/scenes"
ONE_HOST = ["-n", "3"]
TWO_HOSTS = ["-host", "a,a,b"]
LAYOUTS = [ONE_HOST, TWO_HOSTS] if os.environ.get("HAS_FABRIC") == "1" else [ONE_HOST]


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


class SceneTest(CommandTest):
    def options(self, env=(), **overrides):
        return super().options(SETTINGS | dict(env), **overrides)

    def play(self, scene, outside=(), inside=(), layout=ONE_HOST, **options):
        """`outside` is a command that runs mpiexec, and `inside` one that runs each rank."""
        return self.command(*outside, MPIEXEC, *layout, *inside, SCENES, scene, **options)

    def passes(self, scene, **how):
        return self.output(self.play(scene, **how))

    def need(self, *words):
        """Skips the test unless this command works."""
        if not shutil.which(words[0]):
            self.skipTest(f"{words[0]} is missing")
        result = self.command(*words, stdout=subprocess.DEVNULL)
        if result.returncode:
            self.skipTest(f"{words[0]} does not work here: {result.stderr.strip()}")

    def isolated(self, script, network=False):
        """A command that runs its arguments in namespaces of their own, which `script` sets up."""
        words = ["unshare", "--map-root-user", "--mount", "--uts"]
        words += [*([] if network else ["--net"]), "sh", "-ec"]
        self.need(*words, script)
        return [*words, f'{script}\nexec "$@"', "sh"]

    @contextlib.contextmanager
    def leaving_nothing(self):
        """Gives a descriptor for every process of a job to inherit, and what they write to it.

        Afterwards none of them may be left, nor any file in the folder."""
        heard, witness = os.pipe()
        written = bytearray()
        with open(heard, "rb", 0) as pipe:
            with open(witness, "wb"):
                yield witness, written
            while True:
                self.assertTrue(select.select([pipe], [], [], PATIENCE)[0], "a process is left")
                if not (data := pipe.read(select.PIPE_BUF)):
                    break
                written += data
        self.assertEqual(list(self.folder.iterdir()), [])

    def copy_for_everyone(self):
        """Other users may not reach the build. Returns a copy's mpiexec, scenes and variables."""
        self.need(*as_user(60001), "true")
        self.folder.chmod(0o777)
        (self.folder / "bin").mkdir()
        (self.folder / "lib").mkdir()
        shutil.copy(BUILD / "lib/libmpi_abi.so.1", self.folder / "lib")
        programs = [shutil.copy(program, self.folder / "bin") for program in (MPIEXEC, SCENES)]
        self.command("chmod", "-R", "a+rX", ".")
        return *programs, {"LD_LIBRARY_PATH": str(self.folder / "lib")}
