"""The search of `explore`: how many runs it takes, its budgets, and resuming it."""

import signal
import stat
import subprocess
import time

from tests.end_to_end.harness import (
    BAD_INPUT, CLEAN, FINDINGS, INCONCLUSIVE, PATIENCE_SECONDS, PROGRAMS, EndToEndTest,
    under_each_library)

ORACLES = PROGRAMS / "oracles.c"
SCHEDULES = PROGRAMS / "schedules.c"


def counts(verdict):
    return verdict.report["stats"]["executions"], verdict.report["search"]["launches"]


@under_each_library
class Counts:
    def test_ainc_and_readers_take_one_run_for_each_class(self):
        for name, ranks, classes in ("ainc", 3, 6), ("readers", 4, 8):
            verdict = self.explore([*self.build(ORACLES, ranks), name])
            self.assert_explored(verdict)
            self.assertEqual(counts(verdict), (classes, classes), name)


class Search(EndToEndTest):
    def oracle(self, name, ranks=3):
        return [*self.build(ORACLES, ranks), name]

    def test_other_programs_have_the_classes_that_were_counted_for_them(self):
        for name, ranks, classes in (("writers", 3, 6), ("inc", 3, 36), ("casrot", 4, 14),
                                     ("casw", 2, 6), ("lastzero", 4, 12)):
            verdict = self.explore(self.oracle(name, ranks))
            self.assertTrue(verdict.report["search"]["finished"], verdict.output)
            self.assertEqual(counts(verdict)[0], classes, name)

    def test_runs_side_by_side_cover_the_same(self):
        verdict = self.explore(self.oracle("binc"), "-j", 3)
        self.assert_explored(verdict)
        self.assertEqual(counts(verdict), (36, 36))
        for left_out in "fairness", "files that are mapped", "a library's own rules":
            self.assertIn(f"not checked: {left_out}", verdict.output)

    def test_a_finding_of_runs_side_by_side_is_repeated_alone(self):
        verdict = self.explore([*self.build(SCHEDULES, 3), "crashes"], "-j", 2)
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assertIn("unfinished", self.rmacheck("dump", "rmacheck.out/trace").stdout)

    def test_a_run_that_gets_no_folder_ends_the_search_with_a_report(self):
        in_the_way = ["sh", "-c", 'touch "$(echo rmacheck.out/runs-*)/1"; exec "$@"', "-"]
        verdict = self.explore([*in_the_way, *self.oracle("binc")], "-j", 2)
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertRegex(verdict.output, r"rmacheck.out/runs-\w+/1: ")
        self.assertEqual(counts(verdict), (1, 1))

    def test_a_finding_outlives_a_trace_that_cannot_be_kept(self):
        in_the_way = ["sh", "-c", 'touch rmacheck.out/trace/notes; exec "$@"', "-"]
        verdict = self.explore([*in_the_way, *self.build(SCHEDULES, 3), "crashes"])
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assertRegex(verdict.output, "incomplete: .*rmacheck.out/trace")

    def test_a_bound_finishes_and_says_so(self):
        command = self.oracle("ainc")
        for bound, runs in (0, 1), (1, 3):
            verdict = self.explore(command, "--bound", bound)
            self.assertEqual(verdict.status, CLEAN, verdict.output)
            self.assertEqual(counts(verdict), (runs, runs))
            self.assertFalse(verdict.report["search"]["finished"])
            self.assertIn(f"all with at most {bound} deviation", verdict.output)
            self.assertIn(f"schedules with more than {bound} deviation", verdict.output)

    def test_a_spent_budget_is_inconclusive_and_the_search_resumes(self):
        command = self.oracle("ainc")
        first = self.explore(command, "--runs", 4)
        self.assertEqual(first.status, INCONCLUSIVE, first.output)
        self.assertIn("4 schedules, among them all with at most 1 deviation", first.output)
        with (self.folder / "rmacheck.out/search.jsonl").open("a") as journal:
            journal.write('{"course": {"cut sho')
        second = self.explore(command, "--resume")
        self.assert_explored(second)
        self.assertEqual(counts(second), (6, 2))

    def test_a_resumed_search_keeps_its_warnings(self):
        command = self.oracle("casw", 2)
        first = self.explore(command)
        again = self.explore(command, "--resume")
        self.assertEqual((len(first.findings), len(again.findings), counts(again)), (1, 1, (6, 0)))

    def test_it_resumes_only_the_same_search(self):
        command = self.oracle("ainc")
        self.explore(command, "--runs", 2)
        other = self.explore([*command[:-1], "binc"], "--resume")
        self.assertEqual(other.status, BAD_INPUT, other.output)
        self.assertIn("another command", other.output)
        journal = self.folder / "rmacheck.out/search.jsonl"
        sound = journal.read_text()
        for damaged, cause in (sound + "}\n", "line 4 is damaged"), (
                sound + sound.splitlines(True)[-1], "do not fit together"):
            journal.write_text(damaged)
            self.assertIn(cause, self.explore(command, "--resume").output)
        journal.write_text(sound)
        self.build(ORACLES, 3, ("-O1",))
        self.assertIn("app has changed", self.explore(command, "--resume").output)

    def test_a_timeout_is_inconclusive(self):
        verdict = self.verdict("explore", "--timeout", 1, "--", *self.oracle("ainc", 6))
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("its 1 s ran out", verdict.output)

    def test_an_interrupt_reports_what_is_known_and_the_channel_is_private(self):
        with subprocess.Popen([self.binary, "explore", "--", *self.oracle("ainc", 6)], text=True,
                              cwd=self.folder, env=self.environment, stderr=subprocess.PIPE) as job:
            self.addCleanup(job.kill)
            modes = []
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not modes and time.monotonic() < deadline:
                try:
                    modes = [stat.S_IMODE(socket.parent.stat().st_mode)
                             for socket in self.folder.glob("rmacheck-*/socket")]
                except FileNotFoundError:
                    continue
            second = self.explore(["true"])
            job.send_signal(signal.SIGINT)
            report = job.communicate(timeout=PATIENCE_SECONDS)[1]
        self.assertEqual(modes, [0o700])
        self.assertIn("another rmacheck is using it", second.output)
        self.assertEqual(job.returncode, INCONCLUSIVE, report)
        self.assertIn("it was interrupted", report)
        self.assertEqual(list(self.folder.glob("rmacheck-*")), [])

    def test_a_command_without_mpi_is_inconclusive(self):
        verdict = self.explore(["sh", "-c", "echo no such launcher; exit 4"])
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("no such launcher", verdict.output)
        self.assertIn("no MPI process was seen", verdict.output)
