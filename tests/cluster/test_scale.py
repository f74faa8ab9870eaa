"""256 ranks on 64 hosts, through ssh."""

import subprocess

from cluster import PROBE, ClusterTest, probe_lines
from harness import MPIEXEC


class Scale(ClusterTest):
    def check(self, words, hosts):
        result = subprocess.run([MPIEXEC, *words, PROBE, "cost"], timeout=300, **self.options())
        *lines, cost = sorted(self.output(result).splitlines())
        self.assertEqual(lines, probe_lines(hosts))
        print(cost)

    def test_regular(self):
        self.check(["-host", "n[1-64]", "-ppn", "4"], [f"n{1 + rank // 4}" for rank in range(256)])

    def test_mapping_too_long_for_one_value(self):
        hosts = [f"n{1 + rank * rank // 7 % 8}" for rank in range(199)] + ["n9"]
        self.check(["-host", ",".join(hosts)], hosts)
