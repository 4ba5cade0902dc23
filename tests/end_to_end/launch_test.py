"""How rmacheck starts and ends a job, and what it leaves as the user had it."""

import shlex
import shutil
from pathlib import Path

from tests.end_to_end.harness import (
    BAD_INPUT, CASES, FINDINGS, HANG_SECONDS, INCONCLUSIVE, EndToEndTest, under_each_library)

RACY = CASES / "strided-puts.bad.c"
CORRECT = CASES / "strided-puts.ok.c"
HUNG = CASES / "barrier-while-holding-lock.bad.c"


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append((process / "cmdline").read_text())
        except OSError:  # It has ended, or is another user's.
            continue
    return found


@under_each_library
class MpiJobs:
    def test_timeout_ends_a_job_within_a_script(self):
        script = shlex.join(self.build(HUNG, 2)) + "; echo finished"
        verdict = self.run_job(["sh", "-c", script], HANG_SECONDS)
        self.assertEqual(processes_in(self.folder), [])
        self.assertEqual(list(self.folder.glob("ompi.*/*")), [])
        self.assert_found(verdict, ["deadlock"], HUNG)

    def test_program_without_debug_information_gets_a_hint(self):
        verdict = self.run_job(self.build(RACY, 3, flags=()))
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assertIn("main (app+0x", verdict.output)
        self.assertRegex(verdict.output, r"\W-g\b")

    def test_trace_is_checked_without_the_program_or_its_source(self):
        source = Path(shutil.copy(RACY, self.folder))
        trace = self.record(self.build(source, 3), racy=True)
        source.unlink()
        (self.folder / "app").unlink()
        moved = trace.rename(self.folder / "elsewhere")
        self.assert_found(self.verdict("check", moved), ["rma-race"], RACY)

    def test_second_recording_replaces_the_first(self):
        self.record(self.build(RACY, 3), racy=True)
        self.assert_clean(self.verdict("check", self.record(self.build(CORRECT, 3))))

    def test_failure_after_a_correct_run_is_inconclusive(self):
        verdict = self.run_job(["sh", "-c", shlex.join(self.build(CORRECT, 3)) + "; exit 7"])
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("status 7", verdict.output)


class OtherCommands(EndToEndTest):
    def test_keeps_input_output_and_the_users_preload(self):
        self.environment["LD_PRELOAD"] = "libm.so.6"
        result = self.rmacheck("record", "-o", "trace", "--", "sh", "-c",
                               'cat; echo "$LD_PRELOAD" >&2', stdin="typed\n")
        self.assertTrue(result.stdout.startswith("typed\n"), result.stdout)
        self.assertIn("/librmacheck.so:libm.so.6\n", result.stderr)

    def test_command_without_mpi_is_inconclusive(self):
        self.assertEqual(self.run_job(["true"]).status, INCONCLUSIVE)

    def test_missing_command_is_refused(self):
        verdict = self.run_job(["./absent"])
        self.assertEqual(verdict.status, BAD_INPUT)
        self.assertIn("./absent", verdict.output)

    def test_folder_that_is_not_a_trace_is_left_alone(self):
        (self.folder / "notes").write_text("mine")
        result = self.rmacheck("record", "-o", ".", "--", "touch", "started")
        self.assertEqual(result.returncode, BAD_INPUT)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["notes"])
        self.assertEqual((self.folder / "notes").read_text(), "mine")
