"""Every software provider that libfabric has here, and one with the demands of hardware.

To test another libfabric, name its folder in LD_LIBRARY_PATH.
"""

from harness import BUILD
from loopback import SCENES, TRAFFIC, LoopbackTest

DEMANDING = {"LD_LIBRARY_PATH": str(BUILD / "tests/fabric/demanding")}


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
