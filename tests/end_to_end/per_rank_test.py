"""`record` after the launcher, once for each rank, and launchers that clear the environment."""

import os
import subprocess

from tests.end_to_end.harness import (BAD_INPUT, CASES, HANG_SECONDS, SITE_PROGRAMS,
                                      under_each_library)

RACY = CASES / "strided-puts.bad.c"
CORRECT = CASES / "strided-puts.ok.c"
HUNG = CASES / "barrier-while-holding-lock.bad.c"
ENDS = SITE_PROGRAMS / "ends.c"
# It keeps only what MPI needs.
CLEARING_WRAPPER = """#!/bin/sh
kept=$(env | grep -E '^(PATH|TMPDIR|(PMIX?|OMPI|UCX|MPI|MPIR|HYDI)_[A-Za-z0-9_]*)=[^ ]*$')
exec env -i $kept "$@"
"""


@under_each_library
class PerRank:
    def record_each(self, command, before=(), options=()):
        """`command` is a launcher of three words, and then a program."""
        return self.execute(*command[:3], *before, self.binary, "record", "-o", "trace", *options,
                            "--", *command[3:])

    def wrapper(self):
        path = self.folder / "wrapper"
        path.write_text(CLEARING_WRAPPER)
        path.chmod(0o755)
        return path

    def test_ranks_make_one_trace_that_replaces_the_last(self):
        self.record_each(self.build(RACY, 3))
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], RACY)
        result = self.record_each(self.build(ENDS, 2))
        self.assertEqual((result.returncode, result.stderr.count("rmacheck: ")), (0, 1),
                         result.stderr)
        self.assertEqual(sorted(os.listdir(self.folder / "trace")),
                         ["manifest.rmb", "rank-0.rmb", "rank-1.rmb"])
        self.assert_clean(self.verdict("check", "trace"))

    def test_wrapper_may_clear_the_environment_on_either_side(self):
        *launcher, program = self.build(CORRECT, 3)
        wrapper = self.wrapper()
        result = self.record_each([*launcher, wrapper, program], [wrapper], ["--data"])
        self.assertEqual(result.returncode, 0, result.stderr)
        verdict = self.verdict("check", "trace")
        self.assert_clean(verdict)
        self.assertIn("compared_operations", verdict.report["stats"])

    def test_run_gets_through_cleared_environments(self):
        *launcher, program = self.build(RACY, 3)
        wrapper = self.wrapper()
        for command in [*launcher, wrapper, program], [wrapper, *launcher, program]:
            self.assert_found(self.run_job(command), ["rma-race"], RACY)

    def test_other_programs_get_the_environment_that_they_are_given(self):
        result = self.rmacheck("record", "-o", "trace", "--", "env", "-i", "A=1", "/usr/bin/env")
        self.assertEqual(result.stdout, "A=1\n")

    def test_launcher_that_drops_the_preload_is_named_and_its_cure_works(self):
        dropper = self.folder / "dropper"
        subprocess.run(["cc", "-static", SITE_PROGRAMS / "dropping_launcher.c", "-o", dropper],
                       check=True)
        *launcher, program = self.build(CORRECT, 3)
        self.assert_inconclusive(self.run_job([*launcher, dropper, program]),
                                 "dropped LD_PRELOAD", "rmacheck record -o DIR -- ./app")
        self.record_each([*launcher, program], [dropper])
        self.assert_clean(self.verdict("check", "trace"))

    def test_rank_that_fails_is_never_clean(self):
        command = self.build(ENDS, 2)
        for ending, reason in (("fail", "rank 1: the program exited with status 9"),
                               ("abort", "aborted with code 9"), ("kill", "ends before")):
            with self.subTest(ending):
                self.assertNotEqual(self.record_each([*command, ending]).returncode, 0)
                self.assert_inconclusive(self.verdict("check", "trace"), reason)

    def test_hang_is_diagnosed(self):
        self.record_each(self.build(HUNG, 2), options=["--timeout", HANG_SECONDS / 2])
        self.assert_found(self.verdict("check", "trace"), ["deadlock"], HUNG)

    def test_trace_that_nobody_completed_has_lines_until_its_program_changes(self):
        self.record_each([*self.build(ENDS, 2), "race"])
        (self.folder / "trace/manifest.rmb").unlink(missing_ok=True)
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], ENDS)
        self.rmacheck("merge", "-o", "kept", "trace")
        self.build(RACY, 3)
        self.assertIn("app+0x", self.verdict("check", "trace").output)
        self.assert_found(self.verdict("check", "kept"), ["rma-race"], ENDS)

    def test_foreign_folder_and_run_are_refused_by_every_rank(self):
        command = self.build(CORRECT, 3)
        (self.folder / "trace").mkdir()
        (self.folder / "trace/notes").write_text("mine")
        self.assertEqual(self.record_each(command).returncode, BAD_INPUT)
        self.assertEqual(os.listdir(self.folder / "trace"), ["notes"])
        result = self.execute(*command[:3], self.binary, "run", "--", "./app")
        self.assertEqual(result.returncode, BAD_INPUT)
        self.assertIn("rmacheck record", result.stderr)
