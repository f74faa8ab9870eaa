"""Messages keep their meaning between hosts."""

from harness import BUILD
from loopback import SCENES, TRAFFIC, LoopbackTest


class Messages(LoopbackTest):
    def test_point_to_point_programs(self):
        for name in ("cancel", "truncate", "modes", "threads"):
            with self.subTest(name):
                self.passes("ab", BUILD / f"tests/test_p2p_{name}")

    def test_both_transports_at_once(self):
        self.passes("abab", TRAFFIC)

    def test_sends_arrive_while_the_sender_is_outside_mpi(self):
        self.passes("ab", SCENES, "burst_then_absence")

    def test_finalize_loses_nothing(self):
        self.passes("ab", SCENES, "finalize_while_sending")

    def test_a_flood_is_held_back(self):
        self.passes("ab", SCENES, "flood")

    def test_a_waiting_rank_sleeps(self):
        self.passes("ab", SCENES, "long_wait")

    def test_signal_handlers_are_left_alone(self):
        self.passes("ab", SCENES, "signals_stay")

    def test_one_host_loads_no_libfabric(self):
        result = self.run_on("aa", SCENES, "all_talk", LD_DEBUG="files")
        self.assertEqual(result.returncode, 0)
        self.assertIn("libmpi_abi", result.stderr)
        self.assertNotIn("libfabric", result.stderr)
