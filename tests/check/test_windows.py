"""Reports of mistakes with windows."""

from reports import SceneTest

DEADLOCK = "tutti: deadlock: ..."


class Windows(SceneTest):
    name = "windows"

    def test_an_access_past_the_end(self):
        self.fails(
            "past_the_end",
            2,
            "tutti: ...2 of MPI_INT at target_disp=1 reach outside rank 0's window...",
            "...@put...",
        )

    def test_an_access_outside_an_epoch(self):
        self.fails("no_epoch", 2, "tutti: ...target_rank=0 ...epoch...", "...@early...")

    def test_an_access_to_unattached_memory(self):
        self.fails(
            "unattached",
            2,
            "tutti: ...rank 0 has not attached all of the 4 bytes at 0x40, ... from @get...",
            "...@closing...",
        )

    def test_a_lock_in_shared_memory(self):
        row = "rank 2 @lock MPI_Win_lock: an unlock by rank 1 on the window made at @allocate"
        self.fails("held_in_memory", 3, DEADLOCK, "ranks 0-1 @recv ...", row)

    def test_a_lock_at_its_target(self):
        row = "rank 2 @lock MPI_Win_lock: the lock of rank 0 on cells"
        self.fails("held_at_target", 3, DEADLOCK, "ranks 0-1 @recv ...", row)

    def test_a_start_with_no_post(self):
        rows = [f"rank {r} @start MPI_Win_start: MPI_Win_post by rank {1 - r} ..." for r in (0, 1)]
        self.fails("never_posted", 3, DEADLOCK, *rows)

    def test_a_skipped_fence(self):
        self.fails(
            "skipped_fence",
            2,
            "tutti: ...the window made at @allocate...",
            "rank 0 @fence MPI_Win_fence...",
            "rank 1 @free MPI_Win_free...",
        )
