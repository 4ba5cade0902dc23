"""The recorder leaves out the flushes of a whole window that complete nothing, and no others."""

from tests.end_to_end.harness import PROGRAMS, OwnMpiTest

SOURCE = PROGRAMS / "idle_flushes.c"


class IdleFlushes(OwnMpiTest):
    def test_only_those_that_complete_something_and_the_first_are_kept(self):
        command = self.build(SOURCE, 1)
        self.assert_clean(self.run_job(command))
        calls = self.rmacheck("dump", "rmacheck.out/trace").stdout
        self.assertEqual([calls.count(f"{name} win=win{number} ") for number in (1, 2)
                          for name in ("win_flush_local_all", "win_flush_all")], [100, 100, 1, 1])
        self.assert_found(self.run_job([*command, "locally"]), ["rma-race"], SOURCE)
