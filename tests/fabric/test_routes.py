"""Hosts with interfaces that lead nowhere. This runs on n1, inside ../cluster/with-hosts."""

import subprocess

from harness import BUILD, CommandTest
from loopback import SCENES

HOSTS = ("n1", "n2", "n3")


def ip(host, *commands):
    subprocess.run(
        ["ip", "-n", host, "-batch", "-"], input="\n".join(commands).encode(), check=True
    )


class Routes(CommandTest):
    def add_dead_end(self, host, name, address):
        """Its address is below those of eth0, so it is the first choice."""
        make = f"link add {name} up type veth peer name {name}-end"
        ip(host, make, f"link set {name}-end up", f"address add {address} dev {name}")
        self.addCleanup(ip, host, f"link delete {name}")

    def talk(self, hosts, **settings):
        env = {"TUTTI_REMOTE_SHELL": "on", "TUTTI_VERBOSE": "1", **settings}
        return self.mpiexec("--bind-to", "none", "-host", hosts, SCENES, "all_talk", env=env)

    def test_extra_interfaces(self):
        for number, host in enumerate(HOSTS, start=1):
            self.add_dead_end(host, "docker0", "10.1.0.1/16")
            self.add_dead_end(host, "vpn0", f"10.8.0.{number}/24")
        result = self.talk("n1,n2,n2,n3")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "^tutti: 3 hosts, .* on eth0\n$")
        sessions = ["-host", "n1,n2,n3", BUILD / "tests/test_world_sessions"]
        self.output(self.mpiexec(*sessions, env={"TUTTI_REMOTE_SHELL": "on", "ORDER": "()"}))

    def test_no_path(self):
        self.add_dead_end("n1", "side0", "10.1.0.1/24")
        self.add_dead_end("n2", "side0", "10.2.0.1/24")
        result = self.talk("n1,n2", TUTTI_INTERFACE="side0")
        self.assertNotEqual(result.returncode, 0)
        tried = r"host n\d cannot reach host n\d. It tried side0 at 10.\d.0.1 \(Network is unreach"
        self.assertRegex(result.stderr, tried)
