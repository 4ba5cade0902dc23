"""A report leads from a death or wrong bytes to the library that is at fault."""

from tests.end_to_end.harness import CASES, PROGRAMS, under_each_library

FOLDER = PROGRAMS / "faults_of_libraries"
LONGEST_REPRODUCER = 200


@under_each_library
class Faults:
    def preload(self, name):
        return "env", f"LD_PRELOAD={self.build_library(FOLDER / name)}"

    def run_with(self, wrapper, source, *arguments, ranks=2, options=()):
        *launcher, program = self.build(source, ranks)
        return self.run_job([*launcher, *wrapper, program, *arguments],
                            options=("-o", "run", *options))

    def assert_short_reproducer(self, verdict, kind, wrapper):
        [finding] = verdict.findings
        self.assertEqual(finding["kind"], kind, verdict.output)
        self.assertLess(finding["reproducer"].count("\n"), LONGEST_REPRODUCER)
        self.assertNotEqual(self.reproduce(finding, wrapper), 0)
        self.assertEqual(self.reproduce(finding), 0)

    def test_death_between_calls_names_rank_signal_line_and_next_command(self):
        verdict = self.run_with((), FOLDER / "abort_between_calls.c")
        self.assert_inconclusive(verdict,
                                 "rank 1 is killed by signal 6 (Aborted) between MPI calls",
                                 "main (abort_between_calls.c:11)")
        self.assertRegex(verdict.output, r"hint: .*rmacheck run --data --deep -- .*\./app")

    def test_a_plain_run_says_that_bytes_and_library_are_unchecked(self):
        self.assertIn("record with --data --deep",
                      self.run_with((), CASES / "strided-puts.ok.c", ranks=3).output)

    def test_death_in_a_broadcast_shows_the_assertion_and_is_played(self):
        vendor = self.preload("abort_in_bcast.c")
        verdict = self.run_with(vendor, FOLDER / "dup_then_bcast.c")
        self.finding_with(verdict, "Assertion `region != NULL' failed")
        self.finding_with(verdict, "create_region (abort_in_bcast.c:14) < MPI_Bcast")
        self.assert_short_reproducer(self.conform("run/trace", wrapper=vendor), "assertion", vendor)
        self.assert_clean(self.conform("run/trace"))

    def test_death_shows_the_datatype_of_a_pending_operation(self):
        verdict = self.run_with(self.preload("abort_in_fence.c"), CASES / "strided-puts.ok.c",
                                ranks=3)
        self.finding_with(verdict, "it uses: type_vector")

    def test_messages_and_collectives_are_played_with_their_sizes(self):
        self.assert_clean(self.run_with((), FOLDER / "communicates.c", ranks=3))
        verdict = self.conform("run/trace", ranks=3)
        self.assert_clean(verdict)
        self.assertNotIn("not played", verdict.output)
        verdict = self.conform("run/trace", ranks=3, wrapper=self.preload("abort_in_send.c"))
        [finding] = verdict.findings
        self.assertRegex(finding["reproducer"], r"MPI_Send\(memory.*, 16, MPI_BYTE")
        self.assertNotIn("MPI_Gather", finding["reproducer"])

    def test_reproducers_of_sparse_and_of_long_buffers_are_short(self):
        lose = self.preload("lose_sparse_write.c")
        for source, *arguments in ("sparse_buffer.c", 500, 20), ("long_write.c",):
            with self.subTest(source):
                self.run_with(lose, FOLDER / source, *arguments, options=["--data"])
                self.assert_short_reproducer(self.conform("run/trace", wrapper=lose), "corruption",
                                             lose)

    def test_passive_transfers_are_compared(self):
        spoil = self.preload("spoil_get.c")
        for mode in "shared", "exclusive":
            with self.subTest(mode):
                job = FOLDER / "locked_get.c", "get", "both", mode
                verdict = self.run_with((), *job, options=["--data"])
                self.assert_clean(verdict)
                self.assertEqual(verdict.report["stats"]["compared_operations"], 2)
                spoilt = self.run_with(spoil, *job, options=["--data"])
                self.assertEqual([each["kind"] for each in spoilt.findings], ["corruption"])

    def test_all_of_armcis_strided_transfers_are_compared(self):
        flags = "-g", f"-larmci-{self.library.name}", "-lm", "-pthread"
        verdict = self.run_job(self.build(PROGRAMS / "armci_strided.c", 2, flags),
                               options=["--data"])
        self.assert_clean(verdict)
        stats = verdict.report["stats"]
        self.assertEqual(stats["compared_operations"], stats["one_sided_operations"])
