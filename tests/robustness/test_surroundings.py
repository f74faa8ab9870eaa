"""Machines that lack or deny something. Each is made from namespaces that vanish with the test."""

import os
import subprocess

from harness import BUILD
from stage import SceneTest, as_user


class Surroundings(SceneTest):
    def test_small_or_read_only_dev_shm(self):
        for options in ("size=1m", "ro"):
            outside = self.isolated(f"mount -t tmpfs -o {options} none /dev/shm")
            self.passes("everything", outside=outside)

    def test_no_network_and_a_name_that_does_not_resolve(self):
        """A new network namespace has only loopback, which is down."""
        outside = self.isolated("hostname nowhere.invalid")
        self.passes("everything", outside=outside, env={"TUTTI_INTERFACE": ""})

    def test_no_proc_and_no_sys(self):
        self.passes("work", outside=self.isolated("mount -t tmpfs - /proc; mount -t tmpfs - /sys"))

    def test_process_vm_readv_is_denied(self):
        deny = BUILD / "tests/robustness/deny"
        self.need(deny, "true")
        self.passes("everything", outside=[deny])

    def test_missing_or_read_only_folders(self):
        read_only = self.isolated("mkdir -p locked; mount -t tmpfs -o ro none locked")
        for folder in ("locked", "missing"):
            names = ("HOME", "TMPDIR", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME")
            env = dict.fromkeys(names, str(self.folder / folder))
            self.passes("everything", outside=read_only, env=env)

    def test_no_environment(self):
        self.passes("everything", outside=["env", "-i"])

    def test_user_without_a_name(self):
        mpiexec, scenes, env = self.copy_for_everyone()
        self.output(
            self.command(*as_user(60001), mpiexec, "-n", "3", scenes, "everything", env=env)
        )

    def test_each_rank_in_a_container(self):
        inside = ["unshare", "--pid", "--fork", "--mount", "--mount-proc", "--ipc"]
        self.need(*inside, "true")
        self.passes("work", inside=inside)

    def test_cpu_quota(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("two ranks are crowded on one CPU anyway")
        version_1 = "mkdir cpu; echo 100000 >cpu/cpu.cfs_period_us; echo {} >cpu/cpu.cfs_quota_us"
        version_2 = "mkdir job; echo max 100000 >job/cpu.max; echo {} 100000 >cpu.max"
        for group, files, unlimited in [
            ("3:cpu,cpuacct:/", version_1, -1),
            ("0::/job", version_2, "max"),
        ]:
            (self.folder / "group").write_text(group + "\n")
            for quota, verdict in {50000: "crowded", 200000: "roomy", unlimited: "roomy"}.items():
                inside = self.isolated(
                    "mount --bind group /proc/$$/cgroup; mount -t tmpfs none /sys/fs/cgroup\n"
                    f"(cd /sys/fs/cgroup; {files.format(quota)})",
                    network=True,
                )
                output = self.passes("tell_if_crowded", inside=inside, layout=["-n", "2"])
                self.assertEqual(output.split(), [verdict] * 2, (group, quota))

    def test_busy_neighbour_on_the_same_core(self):
        pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        with subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) as neighbour:
            try:
                self.passes("work", outside=pinned)
            finally:
                neighbour.kill()
