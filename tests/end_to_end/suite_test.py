"""One command that starts many MPI jobs: ctest, make or a script."""

import shlex
import shutil
import subprocess
import unittest

from tests.end_to_end.harness import (BAD_INPUT, CASES, FINDINGS, INCONCLUSIVE, SITE_PROGRAMS,
                                      EndToEndTest, under_each_library)
from tools.mpi_library import MPICH, OPEN_MPI

RACY = CASES / "strided-puts.bad.c"
ENDS = SITE_PROGRAMS / "ends.c"
PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(suite NONE)
enable_testing()
"""


@under_each_library
class Suites:
    def setUp(self):
        super().setUp()
        self.library.build(ENDS, self.folder / "ends", "-g")

    def job(self, *words, ranks=2):
        return shlex.join([*self.library.launcher(ranks), *words])

    def run_script(self, *lines, options=()):
        return self.run_job(["sh", "-c", "\n".join(lines)], options=options)

    def test_ctest_keeps_a_trace_for_each_job_and_names_those_with_findings(self):
        self.library.build(RACY, self.folder / "racy", "-g")
        jobs = [self.job("../ends", "first"), self.job("../racy", "a", ranks=3),
                self.job("../ends", "second"), self.job("../racy", "b", ranks=3), "../ends alone",
                self.job("../ends", "help"), self.job("true")]
        # Open MPI 4.1's launchers can fail if they make their common temporary folder at once.
        jobs = [f"TMPDIR=$(mktemp -d) {job}" for job in jobs]
        (self.folder / "CMakeLists.txt").write_text(PROJECT + "".join(
            f"add_test(test{number} sh -c \"{job}\")\n" for number, job in enumerate(jobs)))
        self.assertEqual(self.execute("cmake", "-S", ".", "-B", "build").returncode, 0)
        verdict = self.run_job(["ctest", "--test-dir", "build", "-j2"])
        self.assert_found(verdict, ["rma-race"], RACY)
        jobs = {job["program"]: job for job in verdict.report["jobs"]}
        self.assertEqual({program: (job["ranks"], job["verdict"]) for program, job in jobs.items()},
                         {"../ends first": (2, "clean"), "../ends second": (2, "clean"),
                          "../ends alone": (1, "clean"), "../racy a": (3, "findings"),
                          "../racy b": (3, "findings")})
        (finding,) = verdict.findings
        self.assertCountEqual(finding["jobs"], [jobs[f"../racy {name}"]["name"] for name in "ab"])
        self.assertIn(f"in {jobs['../racy b']['name']} (../racy b)", verdict.output)
        self.assert_witnesses_replay(verdict)
        self.assert_clean(self.verdict("check", jobs["../ends first"]["trace"]))
        self.assertEqual(self.verdict("check", "rmacheck.out/trace").findings, verdict.findings)

    def test_make_check_is_clean_only_if_it_passes_and_is_whole(self):
        job = self.job("./ends")
        (self.folder / "Makefile").write_text(f"check:\n\t{job}\n\t{job}\n\t$(LAST)\n")
        self.assert_inconclusive(self.run_job(["make", "check", "LAST=false"]), "status 2")
        trace = self.record(["make", "check", "LAST=true"])
        self.assert_clean(self.verdict("check", trace))
        dump = self.rmacheck("dump", trace)
        self.assertEqual(dump.returncode, BAD_INPUT)
        self.assertIn("job-1", dump.stderr)
        shutil.rmtree(trace / "job-2")
        self.assert_inconclusive(self.verdict("check", trace), "had 2 jobs")
        (trace / "manifest.rmb").unlink()
        self.assert_inconclusive(self.verdict("check", trace), "manifest.rmb is missing")

    def test_abort_must_be_declared_and_excuses_nothing_else(self):
        script = self.job("./ends", "abort"), self.job("./ends", "exit"), self.job("./ends")
        self.assert_inconclusive(self.run_script(*script, options=("--data", "--deep")),
                                 "job-1 (./ends abort): the program aborted", "job-2 (./ends exit)")

        def check(*patterns):
            options = [f"--expect-abort={pattern}" for pattern in patterns]
            return self.verdict("check", *options, "rmacheck.out/trace")

        self.assert_inconclusive(check("ends abort"), "job-2")
        verdict = check("ends abort", "e*exit")
        self.assert_clean(verdict)
        self.assertIn("expected abort", verdict.output)
        declared = ("--expect-abort", "ends")
        self.assert_inconclusive(self.run_script(script[0], "exit 4", options=declared), "status 4")
        for ending, status in ("abort", 0), ("fail", INCONCLUSIVE), ("race", FINDINGS):
            verdict = self.run_job(shlex.split(self.job("./ends", ending)), options=declared)
            self.assertEqual(verdict.status, status, verdict.output)

    def test_spawn_is_reported(self):
        self.assert_inconclusive(self.run_script(self.job("./ends"), self.job("./ends", "spawn")),
                                 "job-2 (./ends spawn): MPI_Comm_spawn is not modelled")

    def test_job_that_the_recorder_cannot_enter_is_not_passed_over(self):
        subprocess.run(["cc", "-static", "-DLIBRARY", "-DPROGRAM", SITE_PROGRAMS / "other_mpi.c",
                        "-o", self.folder / "static"], check=True)
        self.assert_inconclusive(self.run_script(self.job("./ends"), self.job("./static")),
                                 "./static has MPI linked in statically")


@unittest.skipUnless(MPICH.installed and OPEN_MPI.installed, "it needs both libraries")
class WrongLauncher(EndToEndTest):
    def test_ranks_that_do_not_see_each_other_are_no_suite(self):
        OPEN_MPI.build(ENDS, self.folder / "other")
        self.assert_inconclusive(self.run_job([*MPICH.launcher(2), "./other"]),
                                 "its MPI library sees only one")
