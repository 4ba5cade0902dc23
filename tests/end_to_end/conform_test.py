"""`conform` finds the libraries' real faults, and each comes with a C program that shows it."""

import unittest

from tests.end_to_end.harness import (
    BAD_INPUT, CASES, FINDINGS, PROGRAMS, EndToEndTest, header_of, under_each_library)
from tools.mpi_library import MPICH, OPEN_MPI

# Enough to meet each known fault, and few enough to keep clear of most others.
FEW_WINDOWS = ("--only", "windows", "--programs", 150)


@under_each_library
class Conform:
    def test_files_and_loops_are_sound(self):
        for subject in "files", "loops":
            with self.subTest(subject):
                self.assert_clean(self.conform("--only", subject, "--programs", 300))
        self.assertEqual(list((self.folder / "rmacheck.out").iterdir()), [])

    def test_recorded_programs_play_cleanly(self):
        for name in "claim-double-free", "dynamic-detach", "file-views", "atomic-flag-handover":
            with self.subTest(name):
                source = CASES / f"{name}.ok.c"
                ranks = int(header_of(source)["ranks"])
                verdict = self.conform(self.record(self.build(source, ranks)), ranks=ranks)
                self.assert_clean(verdict)
                self.assertGreater(verdict.report["stats"]["compared_operations"], 0)

    def test_a_faulty_program_is_not_played(self):
        source = CASES / "strided-puts.bad.c"
        ranks = int(header_of(source)["ranks"])
        verdict = self.conform(self.record(self.build(source, ranks), racy=True), ranks=ranks)
        self.assert_found(verdict, ["rma-race"], source)
        self.assertIn("not played", verdict.output)

    def test_the_number_of_ranks_must_be_the_traces(self):
        trace = self.record(self.build(PROGRAMS / "write_with_holes.c", 2))
        verdict = self.conform(trace, ranks=1)
        self.assertEqual(verdict.status, BAD_INPUT)
        self.assertIn("it has 2 ranks, and the launcher starts 1", verdict.output)


class Usage(EndToEndTest):
    def test_bad_input_is_named(self):
        for arguments, words in (
                (("--", "true"), "must start an MPI job"),
                (("--", "no-such-launcher"), "cannot run 'no-such-launcher'"),
                (("--vary", "NAME", "--", "true"), "--vary NAME: expected"),
                (("--library", "none.so", "--", *self.library.launcher(1)), "none.so"),
                (("missing.rmt", "--", "true"), "missing.rmt"),
                ((), "rmacheck conform -- mpiexec -n 2")):
            with self.subTest(arguments):
                result = self.rmacheck("conform", *arguments)
                self.assertEqual(result.returncode, BAD_INPUT, result.stderr)
                self.assertIn(words, result.stderr)


@unittest.skipUnless(MPICH.installed, "mpich is not installed")
class Mpich(EndToEndTest):
    library = MPICH

    def setUp(self):
        super().setUp()
        self.require_fault("4.0.2", "an unaligned window is written too low")
        del self.environment["UCX_RCACHE_ENABLE"]

    def test_finds_the_unaligned_window(self):
        verdict = self.conform(*FEW_WINDOWS)
        finding = self.finding_with(verdict, "the program has: window offset=1")
        self.assertEqual(finding["kind"], "corruption")
        self.assertLess(len(finding["witness"].splitlines()), 30)
        verdict.report["findings"] = [finding]
        self.assert_witnesses_replay(verdict)
        self.assertNotEqual(self.reproduce(finding), 0)
        self.environment["UCX_RCACHE_ENABLE"] = "n"
        self.assertEqual(self.reproduce(finding), 0)

    def test_plays_a_witness_and_varies_a_setting(self):
        self.run_job(self.build(PROGRAMS / "unaligned_window.c", 2), options=("--data",))
        verdict = self.conform("rmacheck.out/1.rmt", "--vary", "UCX_RCACHE_ENABLE=y,n")
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        (finding,) = verdict.findings
        self.assertEqual(finding["notes"][-2:], ["with UCX_RCACHE_ENABLE=y it fails",
                                                 "with UCX_RCACHE_ENABLE=n it passes"])
        self.assertNotIn("hint.", finding["witness"])
        self.assertEqual({path.name for path in (self.folder / "rmacheck.out").iterdir()},
                         {"trace", "1.rmt", "2.rmt", "2.c"})


@unittest.skipUnless(OPEN_MPI.installed, "openmpi is not installed")
class OpenMpi(EndToEndTest):
    library = OPEN_MPI

    def test_finds_the_crash_in_a_wide_swap(self):
        self.require_fault("4.1.4", "a 64-bit MPI_Compare_and_swap crashes")
        working = self.environment.pop("OMPI_MCA_osc")
        verdict = self.conform(*FEW_WINDOWS)
        finding = self.finding_with(verdict, "call=MPI_Compare_and_swap, type=MPI_LONG")
        self.assertEqual(finding["kind"], "assertion")
        self.assertIn("signal 11", finding["message"])
        self.assertNotEqual(self.reproduce(finding), 0)
        self.environment["OMPI_MCA_osc"] = working
        self.assertEqual(self.reproduce(finding), 0)

    def test_finds_the_leak_of_intercommunicators(self):
        self.require_fault("4.1.4", "MPI_Intercomm_create leaks")
        verdict = self.conform("--deep", "--only", "loops")
        finding = self.finding_with(verdict, "object=intercommunicator")
        self.assertEqual(finding["kind"], "leak")
        self.assertNotEqual(self.reproduce(finding), 0)
