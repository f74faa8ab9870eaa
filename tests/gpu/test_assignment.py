"""Which GPUs mpiexec gives the ranks: on described machines, with the double of the driver."""

import os
import re
import unittest
from collections import Counter

from harness import BUILD, HOST, SOURCE, CommandTest, ranks

DOUBLE = {"LD_LIBRARY_PATH": str(BUILD / "tests/gpu/double")}
SHOW = 'echo "$rank $CUDA_VISIBLE_DEVICES"'


def machine(places, cpus_each=4):
    """hwloc's XML for two sockets of two NUMA nodes. GPU i is attached to the node places[i]."""

    def element(kind, first, count, inside, index=None):
        cpus = hex((1 << count) - 1 << first)
        nodes = hex(sum({1 << cpu // cpus_each for cpu in range(first, first + count)}))
        sets = {"cpuset": cpus, "nodeset": nodes}
        text = " ".join(f'{key}="{bits}" complete_{key}="{bits}"' for key, bits in sets.items())
        return f'<object type="{kind}" os_index="{index or 0}" {text}>{inside}</object>\n'

    def node(number):
        first = number * cpus_each
        inside = element("NUMANode", first, cpus_each, "", number)
        for cpu in range(first, first + cpus_each):
            inside += element("Core", cpu, 1, element("PU", cpu, 1, "", cpu), cpu)
        for gpu in (gpu for gpu, place in enumerate(places) if place == number):
            inside += f'<object type="PCIDev" pci_busid="0000:{gpu + 1:02x}:00.0" '
            inside += 'pci_type="0302 [10de:2330] [10de:16c1] a1"/>\n'
        return element("Group", first, cpus_each, inside, number)

    sockets = "".join(
        element("Package", 2 * i * cpus_each, 2 * cpus_each, node(2 * i) + node(2 * i + 1), i)
        for i in range(2)
    )
    whole = element("Machine", 0, 4 * cpus_each, sockets)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">\n{whole}</topology>\n'


class Plans(CommandTest):
    def plan(self, places, count, each=1, visible=None):
        (self.folder / "machine.xml").write_text(machine(places))
        env = DOUBLE | {"HWLOC_XMLFILE": "machine.xml", "CUDA_DOUBLE_GPUS": str(len(places))}
        words = [BUILD / "tests/gpu/print_gpu_plan", "16", str(count), str(each)]
        words += [visible] if visible else []
        lines = self.output(self.command(*words, env=env)).splitlines()
        return [line.removeprefix("CUDA_VISIBLE_DEVICES=") for line in lines]

    def test_each_rank_gets_the_nearest(self):
        self.assertEqual(self.plan([2, 0], 2), ["1", "0"])
        self.assertEqual(self.plan([3, 2, 1, 0], 4), ["3", "2", "1", "0"])
        self.assertEqual(self.plan([1, 1, 0, 0, 3, 3, 2, 2], 8), list("23016745"))
        self.assertEqual(self.plan([0, 0, 1, 1, 2, 2, 3, 3], 2), ["0", "4"])

    def test_own_socket_is_nearer_than_the_other(self):
        self.assertEqual(self.plan([3, 3, 1, 1], 4), ["3", "2", "1", "0"])

    def test_several_for_each_rank(self):
        self.assertEqual(self.plan([0, 0, 1, 1, 2, 2, 3, 3], 2, 3), ["0,1,2", "4,5,6"])

    def test_sharing_stays_near(self):
        self.assertEqual(self.plan([2, 0], 8), list("11110000"))

    def test_sharing_is_even(self):
        for gpus, count, each in ((2, 5, 1), (3, 16, 1), (3, 3, 2), (5, 7, 3), (8, 20, 1)):
            plan = [ids.split(",") for ids in self.plan([0] * gpus, count, each)]
            self.assertEqual({len(set(ids)) for ids in plan}, {each})
            loads = Counter(gpu for ids in plan for gpu in ids).values()
            self.assertEqual(len(loads), gpus)
            self.assertLessEqual(max(loads) - min(loads), 1)

    def test_within_the_visible_ones(self):
        self.assertEqual(self.plan([0, 1, 2, 3], 2, 1, "3,1"), ["1", "3"])
        self.assertEqual(self.plan([0, 1, 2, 3], 2, 1, "GPU-2,GPU-0,9,1"), ["GPU-0", "GPU-2"])


class Launching(CommandTest):
    def setUp(self):
        super().setUp()
        self.env = DOUBLE | {"CUDA_DOUBLE_GPUS": "4", "CUDA_VISIBLE_DEVICES": "0,1,2,3"}
        self.env["HWLOC_SYNTHETIC"] = "core:1 pu:1"  # whatever this machine has at those addresses

    def test_each_program_within_its_own_variable(self):
        words = ["--gpus-per-rank", "1", "-genv", "CUDA_VISIBLE_DEVICES", "2,1", *ranks(3, SHOW)]
        words += [":", "-env", "CUDA_VISIBLE_DEVICES", "3", *ranks(1, SHOW)]
        self.assertEqual(self.sorted_lines(*words, env=self.env), ["0 2", "1 1", "2 2", "3 3"])

    def test_without_hwloc(self):
        (self.folder / "libhwloc.so.15").touch()
        self.env["LD_LIBRARY_PATH"] += f":{self.folder}"
        self.assert_refused(self.mpiexec("--bind-to=core", "true", env=self.env), 1, "hwloc")
        lines = self.sorted_lines("--gpus-per-rank", "2", *ranks(2, SHOW), env=self.env)
        self.assertEqual(lines, ["0 0,1", "1 2,3"])

    def test_report(self):
        words = ["--gpus-per-rank=2", "--report-bindings", "--bind-to", "none", *ranks(2, ":")]
        result = self.mpiexec(*words, env=self.env)
        line = sorted(result.stderr.splitlines())[1]
        self.assertEqual(
            re.sub(r"cores [-,\d]+", "cores N", line),
            f"mpiexec: rank 1 on {HOST}, local rank 1: cores N (not bound), "
            "GPU 2 (Double 2, ECC on, 1000 of 1024 MiB free), "
            "GPU 3 (Double 3, ECC off, 1000 of 1024 MiB free)",
        )

    def test_report_without_gpus(self):
        cpu = min(os.sched_getaffinity(0))
        result = self.mpiexec(
            "--report-bindings", "true", preexec_fn=lambda: os.sched_setaffinity(0, {cpu})
        )
        self.assert_refused(result, 0, f"on {HOST}, local rank 0: cores {cpu} (not bound)\n")

    def test_refusals(self):
        def refused(count, **env):
            return self.mpiexec("--gpus-per-rank", count, "true", env=self.env | env)

        self.assert_refused(refused("0"), 2, "--gpus-per-rank needs a positive number")
        self.assert_refused(refused("5"), 1, f"{HOST} has only 4 visible GPUs")
        self.assert_refused(refused("1", CUDA_VISIBLE_DEVICES=""), 1, "CUDA_VISIBLE_DEVICES=''")
        nothing = refused("1", LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="-1")
        self.assert_refused(nothing, 1, f"{HOST} has no GPU: ")

    def check_example(self, wrapper, name):
        self.output(self.command(BUILD / "bin" / wrapper, SOURCE / "examples" / name))
        printed = self.output(self.mpiexec("-n", "5", "./a.out", env=self.env))
        self.assertEqual(printed, "ok the ranks use the GPUs 0 1 2 3 0\n")

    def test_example_in_c(self):
        self.check_example("mpicc", "gpu_assign.c")

    @unittest.skipUnless((BUILD / "lib/libtutti_modules.a").exists(), "there is no gfortran")
    def test_example_in_fortran(self):
        self.check_example("mpifort", "gpu_assign.f90")

    def test_transfers_between_assigned_gpus(self):
        is_real = os.environ.get("TEST_CUDA") == "real"
        if is_real and not os.path.exists("/dev/nvidiactl"):
            raise unittest.SkipTest("this machine has no GPU")
        words = ["--gpus-per-rank", "1", "-n", "2", BUILD / "tests/gpu/test_gpu_threads"]
        self.assertEqual(self.output(self.mpiexec(*words, env={} if is_real else self.env)), "")
