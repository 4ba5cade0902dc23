"""`run --schedule` and `run --confirm` make a finding happen in the real program."""

from tests.end_to_end.harness import (
    BAD_INPUT, CASES, FINDINGS, INCONCLUSIVE, PROGRAMS, ROOT, EndToEndTest, lines_of,
    on_own_mpi, under_each_library)

SCHEDULES = PROGRAMS / "schedules.c"
# It is of `schedules.c crashes`, as the first release with --schedule wrote it.
STORED_WITNESS = ROOT / "tests/traces/fixtures/version1-steered.rmt"


@on_own_mpi
@under_each_library
class Forcing:
    def test_predicted_findings_are_confirmed(self):
        for name, ending in (("lock-order-luck", "rank 2 exits with status 1"),
                             ("wildcard-luck", "rank 0 exits with status 1"),
                             ("lock-inversion", None)):
            mine = self.folder / "rmacheck.out/confirm/output.txt"
            mine.parent.mkdir(parents=True, exist_ok=True)
            mine.write_text("mine")
            verdict = self.run_job(self.build(CASES / f"{name}.bad.c", 3), options=("--confirm",))
            self.assertEqual(mine.read_text(), "mine")
            self.assertEqual([finding["certainty"] for finding in verdict.findings], ["confirmed"],
                             verdict.output)
            if ending:
                self.finding_with(verdict, ending)

    def test_a_witness_of_explore_repeats_its_fault(self):
        for name in "claim-double-free", "server-release-order":
            command = self.build(CASES / f"{name}.bad.c", 3, instrumented=True)
            [finding] = self.explore(command).findings
            for _ in range(3):
                forced = self.run_job(command, options=("--schedule", "rmacheck.out/1.rmt"))
                self.assertEqual([(other["kind"], lines_of(other)) for other in forced.findings],
                                 [(finding["kind"], lines_of(finding))])

    def test_a_put_lands_as_late_as_it_may(self):
        command = self.build(CASES / "flush-local-notify.bad.c", 3)
        self.run_job(command)
        forced = self.run_job(command, options=("--schedule", "rmacheck.out/1.rmt"))
        self.finding_with(forced, "exits with status 1")

    def force_crash_under(self, *tool):
        *launcher, program = self.build(SCHEDULES, 3)
        return self.run_job([*launcher, *tool, program, "crashes"],
                            options=("--schedule", STORED_WITNESS))

    def test_it_works_under_gdb(self):
        forced = self.force_crash_under("gdb", "-batch", "-ex", "run", "-ex", "bt", "--args")
        self.assertRegex(forced.output, r"#\d.* in crashes \(\) at .*schedules.c")

    def test_it_works_under_valgrind(self):
        forced = self.force_crash_under("valgrind", "-q", "--tool=none")
        self.assertEqual(forced.status, FINDINGS, forced.output)
        self.assertIn("rank 2 is killed by signal 11", forced.findings[0]["message"])


class WrongWitnesses(EndToEndTest):
    def test_one_of_another_program_is_inconclusive(self):
        forced = self.run_job([*self.build(SCHEDULES, 3), "wildcard"],
                              options=("--schedule", STORED_WITNESS))
        self.assertEqual(forced.status, INCONCLUSIVE, forced.output)
        self.assertIn("the witness's schedule, which the program left at", forced.output)

    def test_one_of_a_program_that_was_mended_is_clean(self):
        self.run_job(self.build(CASES / "lock-inversion.bad.c", 3))
        forced = self.run_job(self.build(CASES / "lock-inversion.ok.c", 3),
                              options=("--schedule", "rmacheck.out/1.rmt"))
        self.assert_clean(forced)

    def test_one_of_more_ranks_is_inconclusive(self):
        forced = self.run_job([*self.build(SCHEDULES, 2), "crashes"],
                              options=("--schedule", STORED_WITNESS))
        self.assertEqual(forced.status, INCONCLUSIVE, forced.output)
        self.assertIn("of 3 ranks and not of 2", forced.output)

    def test_a_damaged_decision_is_refused_before_the_program_runs(self):
        (self.folder / "w.rmt").write_text(STORED_WITNESS.read_text().replace("land 5", "leap 5"))
        forced = self.run_job(["touch", "ran"], options=("--schedule", "w.rmt"))
        self.assertEqual(forced.status, BAD_INPUT, forced.output)
        self.assertIn('w.rmt: decision 6, "steer leap 5"', forced.output)
        self.assertFalse((self.folder / "ran").exists())
