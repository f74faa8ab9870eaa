"""Under any limit a job either works, or ends with an error that names what ran out."""

from stage import LAYOUTS, SceneTest, as_user

MB = 1 << 20


def limited(resource, value):
    return ["prlimit", f"--{resource}={value}", "--core=0"]


class Exhaustion(SceneTest):
    def assert_names(self, result, cause):
        self.assertIn(result.returncode, range(1, 128), result.stderr)
        self.assertRegex(result.stderr, cause)

    def sweep(self, scene, resource, values, cause, where="inside", **how):
        """Raises the limit until the job works."""
        for failures, value in enumerate(values):
            result = self.play(scene, **{where: limited(resource, value)}, **how)
            if result.returncode == 0:
                self.assertGreater(failures, 0)
                return
            with self.subTest(scene=scene, limit=value, **how):
                self.assert_names(result, cause)
        self.fail(f"{scene} never worked")

    def test_descriptors_of_a_rank(self):
        for scene in ("work", "use_file", "use_port", "use_spawn"):
            self.sweep(scene, "nofile", range(4, 64), "open files")

    def test_descriptors_between_hosts(self):
        for layout in LAYOUTS[1:]:
            self.sweep("brief_work", "nofile", [8, 32, 56, 64], "open files", layout=layout)
            result = self.play("hoard_descriptors", inside=limited("nofile", 200), layout=layout)
            self.assert_names(result, "open files")

    def test_descriptors_of_mpiexec(self):
        self.sweep("brief_work", "nofile", range(4, 64), "open files", where="outside")

    def test_address_space(self):
        self.sweep("use_file", "as", range(6 * MB, 64 * MB, MB // 2), r"ulimit -v|out of memory")

    def test_file_size(self):
        """Linux counts shared memory as a file."""
        self.sweep("brief_work", "fsize", range(0, 64 * MB, 2 * MB), "ulimit -f")
        self.passes("brief_work", inside=limited("fsize", "1000:unlimited"))
        self.assert_names(self.play("hoard_windows", inside=limited("fsize", 16 * MB)), "ulimit -f")

    def test_memory_runs_out_later(self):
        for scene in ("hoard_messages", "hoard_communicators", "hoard_windows"):
            result = self.play(scene, inside=limited("as", 64 * MB), layout=["-n", "1"])
            self.assert_names(result, "out of memory")

    def test_more_ranks_than_descriptors(self):
        """Linux holds a user's descriptors in transit to the sender's limit, though not root's."""
        mpiexec, scenes, env = self.copy_for_everyone()
        words = [*as_user(60001), *limited("nofile", "12:"), mpiexec, "-n", "30", scenes]
        self.output(self.command(*words, "allocate_window", env=env))
