"""`explore` steers each choice that MPI leaves open, and tells what goes wrong under which."""

from functools import partialmethod

from tests.end_to_end.harness import (
    EXAMPLES, FINDINGS, HANG_SECONDS, INCONCLUSIVE, PROGRAMS, OwnMpiTest, mostly_on_own_mpi)

SCHEDULES = PROGRAMS / "schedules.c"
PROGRESS = PROGRAMS / "progress.c"

# All that each program of schedules.c can come to.
OUTCOMES = {
    "wildcard": {1, 2},
    "late_sender": {1, 2},
    "probe": {1, 2},
    "matched_probe": {12, 21},
    "waitany": {1, 2},
    "testsome": {0, 1, 2, 3},
    "cancel": {1, 11},
    "certain_tests": {2},
    "from_bottom": {2},
    "persistent": {12, 21},
    "consensus": {1},
    "communicators": {11, 20},
    "fence": {12, 13, 20, 23, 30, 32},
    "exposure": {1, 2},
    "requests": {0, 1, 2},
    "unflushed": {0, 1, 10, 11},
    "commuting": {3},
    "reused_origin": {5},
    "shared_pointer": {1, 2},
    "test_and_set": {1, 2},
    "own_window": {1, 2},
    "win_sync": {1, 2},
    "three_tries": {0, 1, 2, 3},
    "scan": {2, 3, 4},
    "polls_by_request": {7},
}

# The kind, the message and a part of the line of each program that fails under some schedule.
FAILURES = {
    "asserts": ("assertion", "rank 2 is killed by signal 6", "assert(!overtakes())"),
    "crashes": ("assertion", "rank 2 is killed by signal 11", "raise("),
    "aborts": ("assertion", "rank 2 calls MPI_Abort with code 7", "MPI_Abort("),
    "exits": ("assertion", "rank 2 exits without MPI_Finalize", "MPI_Win_unlock("),
    "fails": ("assertion", "rank 2 exits with status 3", "MPI_Finalize("),
    "hangs": ("deadlock", "ranks 0 and 2", "MPI_Recv("),
    "lost_wakeup": ("deadlock", "a loop waits", "MPI_Win_lock("),
}


class Choices:
    def check_outcomes(self, program):
        self.assert_explored(self.explore([*self.build(SCHEDULES, 3), program]))
        self.assertEqual(set(map(int, (self.folder / "outcomes").read_text().split())),
                         OUTCOMES[program])

    def check_failure(self, program):
        kind, message, code = FAILURES[program]
        command = [*self.build(SCHEDULES, 3), program]
        verdict = self.explore(command)
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        [finding] = verdict.findings
        self.assertEqual((finding["kind"], finding["certainty"]), (kind, "confirmed"))
        self.assertIn(message, finding["message"])
        lines = SCHEDULES.read_text().splitlines()
        self.assertTrue([place for place in finding["locations"]
                         if place["role"] == "side" and code in lines[place["line"] - 1]],
                        verdict.output)
        forced = self.run_job(command, options=("--schedule", "rmacheck.out/1.rmt"))
        self.assertEqual([other["message"] for other in forced.findings], [finding["message"]])
        self.assertEqual(self.rmacheck("replay", "rmacheck.out/1.rmt").returncode, FINDINGS)

    def test_a_program_that_goes_by_chance_is_told_where_it_differs(self):
        verdict = self.explore([*self.build(SCHEDULES, 3), "goes_by_chance"])
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertRegex(verdict.output, r"does not repeat itself.* MPI_Send.*rank 1, .*\.c:\d+")

    def test_a_program_that_cannot_be_steered_is_run_once_and_inconclusive(self):
        for program, reason in (("generalized_request", "it uses a generalized request"),
                                ("cancels_send", "it cancels a send")):
            verdict = self.explore([*self.build(SCHEDULES, 3), program])
            self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
            self.assertIn("cannot be steered: " + reason, verdict.output)
            self.assertIn("finalize", self.rmacheck("dump", "rmacheck.out/trace").stdout)

    def test_bytes_and_the_library_are_checked_in_each_run(self):
        for program in "fence", "unflushed", "shared_pointer":
            verdict = self.explore([*self.build(SCHEDULES, 3), program], "--data", "--deep")
            self.assert_explored(verdict)
            self.assertIn("compared_operations", verdict.report["stats"])

    def test_the_reference_count_is_sound(self):
        verdict = self.explore(self.build(EXAMPLES / "refcount.c", 3))
        self.assert_explored(verdict)
        self.assertEqual(verdict.report["stats"]["executions"], 6)

    def test_the_broken_twins_are_caught_within_20_runs(self):
        for name, kind in ("refcount.c", "double-free"), ("mcs_lock.c", "deadlock"):
            command = self.build(EXAMPLES / name, 3, ("-g", "-DBROKEN"))
            verdict = self.explore(command, "--runs", 20)
            self.assertEqual(verdict.status, FINDINGS, verdict.output)
            self.assertIn(kind, [finding["kind"] for finding in verdict.findings])


for each in OUTCOMES:
    setattr(Choices, f"test_outcomes_of_{each}", partialmethod(Choices.check_outcomes, each))
for each in FAILURES:
    setattr(Choices, f"test_one_that_{each}", partialmethod(Choices.check_failure, each))
mostly_on_own_mpi(Choices)


class Progress(OwnMpiTest):
    def setUp(self):
        super().setUp()
        self.command = self.build(PROGRESS, 2)

    def deadlock(self, verdict):
        """The finding's message, and the source lines that it names."""
        [finding] = [each for each in verdict.findings if each["severity"] == "error"]
        self.assertEqual(finding["kind"], "deadlock", verdict.output)
        lines = PROGRESS.read_text().splitlines()
        return finding["message"], "".join(lines[each["line"] - 1] for each in finding["locations"])

    def test_a_signal_that_is_not_flushed_is_a_deadlock(self):
        for program, call in (("unflushed", "MPI_Accumulate("), ("unflushed_put", "MPI_Put("),
                              ("flushed_elsewhere", "MPI_Accumulate("),
                              ("request_left", "MPI_Raccumulate(")):
            with self.subTest(program):
                message, code = self.deadlock(self.explore([*self.command, program]))
                self.assertIn("not flushed", message)
                self.assertIn(call, code)
        forced = self.run_job([*self.command, program],
                              options=("--schedule", "rmacheck.out/1.rmt"))
        self.assertEqual(self.deadlock(forced), (message, code))

    def test_a_local_flush_or_a_wait_gets_it_on_its_way(self):
        for program in "flushed_locally", "request_waited_for":
            self.assert_explored(self.explore([*self.command, program]))

    def test_a_run_that_times_out_names_what_is_not_flushed(self):
        verdict = self.run_job([*self.command, "hangs"], HANG_SECONDS)
        self.assert_inconclusive(verdict, "an MPI_Accumulate is not flushed")
        self.assertEqual(verdict.output.count("is not flushed"), 1, verdict.output)

    def test_a_lost_wakeup_names_the_last_two_updates(self):
        _, code = self.deadlock(self.explore([*self.command, "overwritten"]))
        self.assertIn("MPI_Accumulate(&one", code)
        self.assertIn("MPI_Accumulate(&values", code)

    def test_a_deadlock_in_a_wait_names_the_requests_that_are_stuck(self):
        _, code = self.deadlock(self.explore([*self.command, "waits_for_send"]))
        self.assertIn("MPI_Issend(", code)
        self.assertNotIn("MPI_Irecv(", code)

    def test_what_cannot_be_steered_is_inconclusive_where_it_could_matter(self):
        for program, reason in (("pair_read_twice", "between the atomic elements"),
                                ("many_read_meanwhile", "overtakes more than 64"),
                                ("overtakes_broadcast", "leaves MPI_Bcast before the others"),
                                ("cancels_late", "MPI_Cancel overtakes"),
                                ("works_between_tests", "4 times in a row")):
            with self.subTest(program):
                self.assert_inconclusive(self.explore([*self.command, program]), reason)

    def test_it_is_clean_where_no_rank_could_tell(self):
        for program in "pair_read_once", "pair_read_later", "many_read_later", "follows_broadcast":
            with self.subTest(program):
                self.assert_explored(self.explore([*self.command, program]))

    def test_waitsome_returns_each_subset(self):
        verdict = self.explore([*self.command, "some_of_three"])
        self.assert_explored(verdict)
        self.assertEqual(verdict.report["stats"]["executions"], 7)
        self.assertEqual(set(map(int, (self.folder / "outcomes").read_text().split())),
                         set(range(1, 8)))


class QueueLock(OwnMpiTest):
    def test_it_is_sound_within_two_deviations(self):
        verdict = self.explore(self.build(EXAMPLES / "mcs_lock.c", 3), "--bound", 2)
        self.assertEqual(verdict.report["search"]["deviations"], 2, verdict.output)
        # MPI does not promise that a swap and a compare-and-swap are atomic together.
        self.assertEqual([finding["severity"] for finding in verdict.findings], ["warning"])
