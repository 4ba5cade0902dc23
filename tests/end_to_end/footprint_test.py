"""The recorder takes neither bytes, address space nor resident memory from a correct program."""

from tests.end_to_end.harness import FINDINGS, PROGRAMS, under_each_library

SOURCE = PROGRAMS / "footprint.c"


@under_each_library
class Footprint:
    def test_a_correct_program_is_left_alone(self):
        command = self.build(SOURCE, 1)
        self.assert_clean(self.run_job(command))
        self.assert_clean(self.run_job(command, options=("--data", "--deep")))
        self.assert_clean(self.run_job(self.build(SOURCE, 1, instrumented=True)))

    def test_faults_with_a_large_block_are_still_found(self):
        command = self.build(SOURCE, 1)
        for kind in "double-free", "use-after-free":
            verdict = self.run_job([*command, kind])
            self.assertEqual(verdict.status, FINDINGS, verdict.output)
            self.assertEqual([finding["kind"] for finding in verdict.findings], [kind])
