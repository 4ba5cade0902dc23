"""--data and --deep on the real libraries, whose known faults they must find, and nothing else."""

import re
import unittest

from tests.end_to_end.harness import (
    FINDINGS, INCONCLUSIVE, PROGRAMS, WORKLOADS, EndToEndTest, under_each_library)
from tools.mpi_library import MPICH, OPEN_MPI

BOTH = ("--data", "--deep")


@under_each_library
class Data:
    def test_unaligned_window_is_clean_where_it_works(self):
        command = self.build(PROGRAMS / "unaligned_window.c", 2)
        verdict = self.run_job(command, options=BOTH)
        self.assert_clean(verdict)
        self.assertEqual(verdict.report["stats"]["compared_operations"], 1)

    def test_stores_that_cannot_be_seen_raise_no_alarm(self):
        verdict = self.run_job(self.build(PROGRAMS / "unseen_stores.c", 2), options=BOTH)
        self.assert_clean(verdict)
        self.assertGreater(verdict.report["stats"]["compared_operations"], 200)

    def test_workloads_are_clean(self):
        for name, size in ("storm", 3), ("table", 50), ("aggregate", 100), ("halo", 10):
            with self.subTest(name):
                command = self.build(WORKLOADS / f"{name}.c", 3, ("-g", "-O2"))
                self.assert_clean(self.run_job([*command, size], options=BOTH))

    def test_parallel_hdf5_is_clean(self):
        name = self.library.name
        flags = ("-g", f"-I/usr/include/hdf5/{name}", f"-lhdf5_{name}")
        command = self.build(PROGRAMS / "hdf5_columns.c", 3, flags)
        for _ in "a new file", "an old one":
            verdict = self.run_job(command, options=BOTH)
            self.assert_clean(verdict)
            stats = verdict.report["stats"]
            self.assertEqual(stats["compared_operations"], stats["file_accesses"])
            self.assertGreater(stats["library_events"], 0)

    def test_the_size_limit_is_stated(self):
        command = self.build(WORKLOADS / "storm.c", 2, ("-g", "-O2"))
        verdict = self.run_job([*command, 200], options=("--data", "--data-limit", 1))
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("limit of 1 MB", verdict.output)

    def test_a_dump_keeps_the_bytes_and_the_librarys_events(self):
        command = self.build(PROGRAMS / "write_with_holes.c", 2)
        recorded = self.run_job(command, options=BOTH)
        (self.folder / "dump.rmt").write_text(self.rmacheck("dump", "rmacheck.out/trace").stdout)
        dumped = self.verdict("check", "dump.rmt")
        self.assert_clean(dumped)
        for key in "compared_operations", "library_events":
            self.assertGreater(dumped.report["stats"][key], 0)
            self.assertEqual(dumped.report["stats"][key], recorded.report["stats"][key])
        shown = self.rmacheck("replay", "--show", "holes.dat", "--bytes", "0..9", "dump.rmt")
        self.assertRegex(shown.stdout, r"0  41 42 43 44 48 49 4a 4b .. .. +ABCDHIJK")

    def test_death_inside_a_call(self):
        source = PROGRAMS / "dies_inside.c"
        verdict = self.run_job(self.build(source, 2))
        self.assert_found(verdict, ["assertion"], source)
        for words in ("killed by signal 11", "type_create_hvector", "pending: rank 1",
                      "fork made a child", "calls were legal", "rmacheck conform"):
            self.assertIn(words, verdict.output)
        self.assert_witnesses_replay(verdict)


@unittest.skipUnless(MPICH.installed, "mpich is not installed")
class Mpich(EndToEndTest):
    library = MPICH

    def test_an_unaligned_window_is_the_librarys_fault(self):
        self.require_fault("4.0.2", "an unaligned window is written too low")
        del self.environment["UCX_RCACHE_ENABLE"]
        source = PROGRAMS / "unaligned_window.c"
        verdict = self.run_job(self.build(source, 2), options=("--data",))
        self.assert_found(verdict, ["corruption"], source)
        (finding,) = verdict.findings
        self.assertRegex(finding["message"], r"MPICH.* 4\.0\.2\) is at fault")
        self.assertEqual(finding["notes"][:3], [
            "expected  07 00 00 00", "actual    00 00 00 00",
            "the expected bytes went to bytes 4..7 of rank 0's window, 4 too low"])
        self.assert_witnesses_replay(verdict)

    def test_intercommunicators_do_not_leak(self):
        command = self.build(PROGRAMS / "intercomm_loop.c", 2)
        self.assert_clean(self.run_job(command, options=("--deep",)))


@unittest.skipUnless(OPEN_MPI.installed, "openmpi is not installed")
class OpenMpi(EndToEndTest):
    library = OPEN_MPI

    def test_intercommunicators_leak(self):
        self.require_fault("4.1.4", "MPI_Intercomm_create leaks")
        source = PROGRAMS / "intercomm_loop.c"
        verdict = self.run_job(self.build(source, 2), options=("--deep",))
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assert_found(verdict, ["leak"], source)
        (finding,) = verdict.findings
        self.assertEqual(re.findall(r"([\d +]+) bytes a call on rank (\d)", finding["message"]),
                         [(" 32", "0"), (" 32 + 13", "1")])
        self.assertIn("pmix", " ".join(finding["notes"]))
        self.assert_witnesses_replay(verdict)
