"""`explore -n`: deep bugs, calls that fail, files, and what a search goes on past.

The programs of cases/search/ have the header of cases_test.py, and perhaps `options`.
"""

import re
from functools import partialmethod

from tests.end_to_end.harness import (
    CASES, FINDINGS, PROGRAMS, WORKLOADS, OwnMpiTest, header_of, on_own_mpi)

SOURCE = PROGRAMS / "own_mpi.cc"
# Several times what each deep bug takes, and a few seconds at most.
MOST_RUNS = 8000


@on_own_mpi
class Cases:
    def check_case(self, source):
        header = header_of(source)
        kinds = header["expect"].split("|")
        options = "".join(re.findall(r"^// options: (.*)", source.read_text(), re.MULTILINE))
        command = self.build(source, header["ranks"])
        if header["needs"] == "rerun":
            verdict = self.explore(command, "--runs", MOST_RUNS, *options.split())
        else:
            verdict = self.run_job(command)
        if "--random" in options:
            self.assert_inconclusive(verdict, "the schedules that no random run took")
            self.assertEqual(verdict.findings, [])
        elif kinds == ["clean"]:
            self.assert_clean(verdict)
        else:
            self.assert_found(verdict, kinds, source)
        if verdict.findings and header["needs"] == "rerun":
            forced = self.run_job(command, options=("--schedule", "rmacheck.out/1.rmt"))
            self.assertEqual(forced.findings[0]["message"], verdict.findings[0]["message"])


for path in sorted((CASES / "search").iterdir()):
    setattr(Cases, "test_" + re.sub(r"\W", "_", path.stem), partialmethod(Cases.check_case, path))


class Search(OwnMpiTest):
    def test_each_order_of_messages_is_run_once_on_any_number_of_cores(self):
        command = self.build(WORKLOADS / "wildcards.c", 7)
        for jobs in 1, 3:
            verdict = self.explore(command, "-j", jobs)
            self.assert_explored(verdict)
            search = verdict.report["search"]
            self.assertEqual(verdict.report["stats"]["executions"], 720)
            self.assertEqual(search["launches"] - search["random"], 720)

    def test_it_resumes(self):
        command = self.build(WORKLOADS / "wildcards.c", 7)
        self.assert_inconclusive(self.explore(command, "--runs", 300), "--resume")
        verdict = self.explore(command, "--resume")
        self.assert_explored(verdict)
        self.assertEqual(verdict.report["stats"]["executions"], 720)
        self.assertLess(verdict.report["search"]["launches"], 720)

    def test_each_run_starts_from_the_same_files_and_leaves_them(self):
        for flags in (), ("-DWITH_PROCESSES",):
            kept = self.folder / "kept.dat"
            kept.write_text("old")
            kept.chmod(0o640)
            before = kept.stat()
            verdict = self.explore([*self.build(SOURCE, 4, flags), "files"])
            self.assert_explored(verdict)
            self.assertEqual(verdict.report["stats"]["executions"], 6)
            self.assertEqual((kept.read_text(), kept.stat().st_mode, kept.stat().st_mtime_ns),
                             ("old", before.st_mode, before.st_mtime_ns))
            self.assertFalse((self.folder / "made.dat").exists())

    def test_it_goes_on_past_the_findings_of_a_baseline(self):
        command = [*self.build(SOURCE, 4), "two_faults"]
        first = self.explore(command, "--write-baseline", "known.json")
        self.assertEqual([finding["kind"] for finding in first.findings], ["rma-race"])
        second = self.explore(command, "--baseline", "known.json")
        self.assertEqual(second.status, FINDINGS, second.output)
        self.assertIn("rank 0 is killed by signal 6", second.output)
