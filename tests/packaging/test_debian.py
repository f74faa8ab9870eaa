"""Each package on a fresh Debian, which debootstrap makes once in BUILD/debian-root."""

import os
import platform
import shutil
import subprocess
import sys

from harness import BUILD, SOURCE
from installation import PROJECT, InstallationTest

PRISTINE = BUILD / "debian-root"
TOOLS = "gcc,libc6-dev,gfortran,pkgconf,python3-venv"
HELLO = """
mpicc hello.c
mpiexec -n 2 ./a.out
mpifort hello.f90
mpirun -n 2 ./a.out
"""
MPI4PY_ALONE = "\npython3 hello.py\n"
MPI4PY_JOB = "\nmpiexec -n 2 python3 hello.py\n"
SNAPSHOT = "find /usr /etc /var/lib/dpkg/alternatives -printf '%p %l\\n' | sort"


class OnFreshDebian(InstallationTest):
    def setUp(self):
        super().setUp()
        if os.geteuid() or subprocess.run(["unshare", "-mpf", "--mount-proc", "true"]).returncode:
            self.skipTest("needs root, with the right to make namespaces")
        if not PRISTINE.exists():
            suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
            fresh = self.folder / "fresh"
            self.check("debootstrap", "--variant=minbase", f"--include={TOOLS}", suite, fresh)
            self.check("mv", fresh, PRISTINE)
        self.root = self.folder / "root"
        self.check("cp", "-a", PRISTINE, self.root)
        shutil.copytree(PROJECT, self.root / "work")

    def inside(self, script):
        """Runs a script in the new root. Its mounts and processes end with it."""
        enter = ["unshare", "-mpf", "--mount-proc", f"--root={self.root}", "--wd=/work"]
        env = [
            "env",
            "-i",
            "PATH=/usr/sbin:/usr/bin",
            "HOME=/root",
            "DEBIAN_FRONTEND=noninteractive",
        ]
        return self.check(*enter, *env, "bash", "-ec", script)

    def apt_get(self, words):
        self.inside(f"apt-get -qq -y --no-install-recommends {words}")

    def bring(self, kind):
        package = self.make_package(kind)
        shutil.copy(package, self.root / "work")
        return f"./{package.name}"

    def bring_mpi4py(self):
        """Its wheel, for the root's Python but by this machine's pip, which knows the registry."""
        version = self.inside("python3 -V").split()[1]
        self.check(sys.executable, "-m", "venv", "venv")
        pip = ["venv/bin/pip", "install", f"--python-version={version}"]
        self.check(*pip, "--only-binary=:all:", "--target", self.root / "work", "mpi4py")

    def assert_hello(self, setup=""):
        self.assertEqual(self.inside(setup + HELLO), "Tutti 2\n" * 2)

    def test_deb(self):
        deb = self.bring("deb")
        self.apt_get("update")
        self.apt_get(f"install {deb}")
        self.assert_hello()
        for command in [
            "gcc hello.c $(pkg-config --cflags --libs mpi)",
            "gfortran hello.f90 $(pkg-config --cflags --libs mpi-fort)",
            "gcc hello.c -I/usr/include/$(gcc -print-multiarch)/mpi -lmpi",
        ]:
            self.assertEqual(self.inside(f"{command}; mpiexec -n 2 ./a.out"), "Tutti 2\n")
        self.assertIn(".TH MPIEXEC", self.inside("zcat /usr/share/man/man1/mpirun.1.gz"))
        self.assertEqual(self.inside("tutti settings >settings.txt; dpkg --verify tutti"), "")
        self.bring_mpi4py()
        self.assertEqual(self.inside(MPI4PY_ALONE + MPI4PY_JOB), "Tutti 1\nTutti 2\n")
        self.apt_get("remove tutti")

        self.apt_get("install mpich libmpich-dev")
        before = self.inside(SNAPSHOT)
        self.apt_get(f"install {deb}")
        self.assertIn("HYDRA", self.inside("mpiexec --version"))
        script = "mpicc.tutti hello.c; mpiexec.tutti -n 2 ./a.out"
        self.assertEqual(self.inside(script), "Tutti 2\n")
        manual = (SOURCE / "docs/installing.md").read_text().splitlines()
        self.inside("\n".join(line[5:] for line in manual if line.startswith("sudo update-alt")))
        self.inside(f"dpkg -i {deb}")  # an upgrade keeps the choice
        self.assert_hello()
        self.apt_get("remove tutti")
        self.assertEqual(self.inside(SNAPSHOT), before)

    def test_tarball_and_module(self):
        self.inside(f"tar -xf {self.bring('tarball')} -C /opt; mv /opt/tutti-* /opt/moved")
        self.assert_hello("PATH=/opt/moved/bin:$PATH")
        self.bring_mpi4py()
        script = f'PATH=/opt/moved/bin:$PATH {MPI4PY_JOB} eval "$(tutti env)" {MPI4PY_ALONE}'
        self.assertEqual(self.inside(script), "Tutti 2\nTutti 1\n")
        self.apt_get("update")
        self.apt_get("install environment-modules")
        modules = ". /usr/share/modules/init/bash\n"
        self.assert_hello(f"{modules} module use /opt/moved/share/modulefiles; module load tutti")
        self.inside(
            "ln -s /opt/moved/share/modulefiles/tutti/* /usr/share/modules/modulefiles/site"
        )
        script = f"{modules} module load site; echo $MPI_HOME; module unload site; echo $PATH"
        self.assertEqual(self.inside(script), "/opt/moved\n/usr/sbin:/usr/bin\n")

    def test_wheel(self):
        self.inside("python3 -m venv venv")
        listing = "find venv ! -type d ! -name '*.pyc' | sort"
        before = self.inside(listing)
        self.inside(f"venv/bin/pip install --no-index {self.bring('wheel')}")
        self.assert_hello(". venv/bin/activate")
        self.inside("venv/bin/pip uninstall -y tutti-mpi")
        self.assertEqual(self.inside(listing), before)
