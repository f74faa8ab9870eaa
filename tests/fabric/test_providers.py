"""Every software provider that libfabric has here, and one with the demands of hardware.

To test another libfabric, name its folder in LD_LIBRARY_PATH.
"""

import re

from harness import BUILD
from loopback import DEMANDING, SCENES, TRAFFIC, LoopbackTest


class Providers(LoopbackTest):
    def test_software_providers(self):
        for provider in ("tcp", "net", "tcp;ofi_rxm", "sockets", "udp"):
            with self.subTest(provider):
                result = self.run_on("ab", TRAFFIC, FI_PROVIDER=provider, TUTTI_VERBOSE="1")
                if "has no provider" in result.stderr and provider != "tcp":
                    self.skipTest(f"this libfabric has no {provider} provider")
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertRegex(result.stderr, f"^tutti: 2 hosts, .* '{provider}.*' on lo\n$")

    def test_demands_are_met(self):
        self.passes("ab", TRAFFIC, **DEMANDING)

    def test_memory_that_cannot_be_registered(self):
        self.passes("ab", TRAFFIC, MISCHIEF="pinning", **DEMANDING)

    def test_forged_packets_are_dropped(self):
        self.passes("ab", TRAFFIC, MISCHIEF="forgeries", **DEMANDING)

    def test_a_first_packet_that_is_lost_or_comes_twice(self):
        self.passes("abc", SCENES, "all_talk", MISCHIEF="dropping", **DEMANDING)

    def test_only_hardware_beats_tcp(self):
        for name, wins in (("efa", True), ("psm3", False), ("verbs;ofi_rxd", False), ("x", False)):
            with self.subTest(name):
                result = self.posing(name, SCENES, "all_talk", TUTTI_VERBOSE="1")
                self.assertEqual(f"'{name}'" in result.stderr, wins, result.stderr)

    def test_a_fall_from_hardware_gets_one_warning(self):
        result = self.posing("cxi", SCENES, "all_talk", hosts="abab", MISCHIEF="closed")
        self.assertRegex(result.stderr, r"^tutti: warning: .* did not open \(cxi on lo: .*\n$")

    def test_hardware_gets_the_fewest_transfers(self):
        result = self.posing("efa", "--report-bindings", SCENES, "send_megabyte")
        self.assertIn(" 2 tagged", result.stdout)  # it takes 512 KB at most
        self.assertRegex(result.stderr, "tutti: rank 1 on .*: efa, adapter lo")

    def test_collectives_keep_their_bits_at_each_fabrics_costs(self):
        for name in ("cxi", "efa"):
            with self.subTest(name):
                self.posing(name, BUILD / "tests/test_coll_same_bits", hosts="aabc")

    def test_jobs_on_different_fabrics_choose_the_same_algorithms(self):
        self.posing("cxi", SCENES, "collectives_with_a_child", hosts="abcd")

    def test_hardware_is_eager_for_its_round_trip(self):
        for name, tagged in (("cxi", " 1 tagged"), ("efa", " 0 tagged")):
            with self.subTest(name):
                self.assertIn(tagged, self.posing(name, SCENES, "send_120_kilobytes").stdout)

    def test_hardware_injects_short_messages(self):
        self.assertRegex(self.posing("cxi", TRAFFIC).stdout, "[1-9][0-9]* injected")

    def test_resources_follow_the_size_of_the_job(self):
        self.assertIn("universe 16, own", self.posing("cxi", SCENES, "one_long_message").stdout)
        counts = self.posing("cxi", SCENES, "one_long_message", hosts="a" * 32 + "b").stdout
        self.assertEqual(counts.count("universe 33, shared"), 33, counts)
        self.assertGreaterEqual(max(map(int, re.findall(r"(\d+) posted", counts))), 32)

    def test_who_sleeps(self):
        for name, settings, sleeps in (
            ("cxi", {}, False),
            ("cxi", {"TUTTI_SLEEP": "always"}, True),
            ("x", {}, True),
            ("x", {"TUTTI_SLEEP": "never"}, False),
        ):
            with self.subTest(name, **settings):
                lines = self.posing(name, SCENES, "sleeps", **settings).stdout.splitlines()
                count = next(int(line) for line in lines if line.isdigit())
                self.assertEqual(count > 20, sleeps, count)

    def test_a_deadlock_is_found_without_sleep(self):
        result = self.run_on("ab", SCENES, "threads_deadlock", TUTTI_SLEEP="never")
        self.assertIn("tutti: deadlock", result.stderr)

    def refuses(self, text, *command, **settings):
        result = self.run_on("ab", *command, SCENES, "one_long_message", **settings)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, text)

    def test_a_wrong_length_ends_the_job(self):
        self.refuses("rank 0 on host .* sent a malformed message", MISCHIEF="lie", **DEMANDING)

    def test_unknown_provider(self):
        self.refuses("no provider .* with FI_PROVIDER=pigeon", FI_PROVIDER="pigeon")

    def test_unknown_interface(self):
        self.refuses("TUTTI_INTERFACE=none0 is no interface", TUTTI_INTERFACE="none0")

    def test_hosts_with_different_providers(self):
        script = '[ "$PMI_RANK" = 0 ] && p=tcp || p=udp; FI_PROVIDER=$p exec "$@"'
        self.refuses("provider 'tcp.*', but host .* uses 'udp", "sh", "-c", script, "sh")

    def test_gpu_buffers_go_to_an_adapter_that_reaches_them(self):
        program = BUILD / "tests/gpu/test_gpu_messages"
        self.assertRegex(self.posing("efa", program).stdout, r" [1-9]\d* on GPUs")
        self.assertIn(" 0 on GPUs", self.posing("cxi", program, MISCHIEF="no_cuda").stdout)
