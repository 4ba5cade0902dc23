"""Recording into a file system that refuses locks and shared writable mappings."""

import os
import re
import socket
import subprocess

from tests.end_to_end.harness import (BAD_INPUT, CASES, HANG_SECONDS, SITE_PROGRAMS, WORKLOADS,
                                      EndToEndTest, under_each_library)

ENDS = SITE_PROGRAMS / "ends.c"
ON_SCRATCH = ("-o", "scratch/out")


class OnScratch:
    def setUp(self):
        super().setUp()
        shim = self.build_library(SITE_PROGRAMS / "parallel_file_system.c", mpi=False)
        # UCX would put its own mmap in front of the shim's.
        self.environment |= {"LD_PRELOAD": str(shim), "UCX_MEM_EVENTS": "no"}


@under_each_library
class Unmapped(OnScratch):
    def puts_of_rank_1(self):
        dump = self.rmacheck("dump", "scratch/out/trace").stdout
        return len(re.findall(r"^1:? +put\b", dump, re.M))

    def test_verdicts_hold_and_the_risk_is_told(self):
        source = WORKLOADS / "table.c"
        command = self.build(source, 2)
        verdict = self.run_job([*command, "10000"], options=ON_SCRATCH)
        self.assert_clean(verdict)
        self.assertRegex(verdict.output, "cannot be mapped.*SIGKILL")
        self.assertEqual(sorted(path.name for path in self.folder.glob("scratch/out/trace/*")),
                         ["manifest.rmb", "rank-0.rmb", "rank-1.rmb"])
        self.assert_found(self.run_job([*command, "300", "race"], options=ON_SCRATCH),
                          ["rma-race"], source)

    def test_deadlock_is_diagnosed(self):
        source = CASES / "barrier-while-holding-lock.bad.c"
        self.assert_found(self.run_job(self.build(source, 2), HANG_SECONDS / 2, ON_SCRATCH),
                          ["deadlock"], source)

    def test_crash_loses_nothing_and_sigkill_what_it_says(self):
        command = self.build(ENDS, 2)
        self.assert_inconclusive(self.run_job([*command, "segfault"], options=ON_SCRATCH))
        self.assertEqual(self.puts_of_rank_1(), 200)
        self.assert_inconclusive(self.run_job([*command, "kill"], options=ON_SCRATCH),
                                 "its latest calls may be lost")
        self.assertEqual(self.puts_of_rank_1(), 100)


class Unlocked(OnScratch, EndToEndTest):
    def record_into_scratch(self, *command):
        return self.rmacheck("record", "-o", "scratch/trace", "--", *command)

    def test_second_recording_is_refused_while_the_first_runs(self):
        result = self.record_into_scratch(self.binary, "record", "-o", "scratch/trace", "--",
                                          "true")
        self.assertIn("another rmacheck has claimed it", result.stderr)
        self.assertIn(f"status {BAD_INPUT}", result.stderr)
        self.assertEqual(list(self.folder.glob("scratch/trace/*.rmnote")), [])

    def test_claim_lapses_only_if_its_process_is_known_to_be_gone(self):
        with subprocess.Popen(["true"]) as ended:
            ended.wait()
        claim = self.folder / "scratch/trace/claim.rmnote"
        claim.parent.mkdir(parents=True)
        here = socket.gethostname()
        for holder, host, refused in ((os.getpid(), here, True), (ended.pid, "elsewhere", True),
                                      (ended.pid, here, False)):
            claim.write_text(f"{holder} {host}\n")
            result = self.record_into_scratch("true")
            self.assertEqual(result.returncode == BAD_INPUT, refused, result.stderr)
            self.assertEqual(claim.exists(), refused)

    def test_doctor_tells(self):
        self.folder /= "scratch"
        self.folder.mkdir()
        self.assertRegex(self.rmacheck("doctor").stdout, "locks: refused.*\n.*mappings: refused")
