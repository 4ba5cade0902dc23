"""Reports speak of the user's own code and mistakes."""

import shlex
import shutil
import unittest

from tests.end_to_end.harness import CASES, FINDINGS, OPEN_MPI, PROGRAMS, OwnMpiTest

FOLDER = PROGRAMS / "wording"
SLIPS = FOLDER / "slips.cc"


class Wording(OwnMpiTest):
    def advice_on(self, verdict, kind):
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        return " ".join(each["advice"] for each in verdict.findings if each["kind"] == kind)

    def test_displacements_that_do_not_fit_the_unit(self):
        command = self.build(SLIPS, 2, ("-g", "-std=c++17"))
        verdict = self.run_job([*command, "index"])
        self.assertIn("create the window with a unit of 8", self.advice_on(verdict, "rma-race"))
        self.assertEqual(verdict.report["causes"], [])
        self.assertIn("the displacement 16 would fit as bytes",
                      self.advice_on(self.run_job([*command, "bytes"]), "out-of-bounds"))
        self.assert_clean(self.run_job([*command, "none"]))

    def test_a_vector_that_grows_under_a_window(self):
        for level in "-O0", "-O2":
            with self.subTest(level):
                job = self.build(SLIPS, 2, ("-g", "-std=c++17", level))
                verdict = self.run_job([*job, "vector"])
                self.assertIn("std::vector has grown", self.advice_on(verdict, "use-after-free"))

    def test_an_array_temporary(self):
        for level in "-O0", "-O2":
            with self.subTest(level):
                self.execute(f"mpif90.{self.library.name}", "-g", level, FOLDER / "temporary.f90")
                verdict = self.run_job([*self.launcher(2), "./a.out"])
                self.assertIn("temporary copy", self.advice_on(verdict, "use-after-free"))

    def test_a_library_folder_leads_to_the_users_line_behind_sixty_templates(self):
        command = [*self.build(SLIPS, 2, ("-g", "-std=c++17")), "layers"]
        self.assertRegex(self.run_job(command).findings[0]["locations"][0]["file"], "layers.h$")
        self.assert_found(self.run_job(command, options=("--library-dir", "vendor")),
                          ["rma-race"], SLIPS)

    def test_a_stripped_program_has_offsets_for_callers(self):
        verdict = self.run_job([*self.build(SLIPS, 2, ("-s", "-std=c++17")), "layers"])
        self.assertRegex(verdict.output, r"--> app\+0x\w+ .*\n +called from app\+0x")
        self.assertIn("app is stripped", verdict.output)

    def test_paths_are_relative_to_the_source_root_and_commands_are_quoted(self):
        for name in "src", "build":
            (self.folder / name).mkdir()
        source = shutil.copy(CASES / "flush-local-notify.bad.c", self.folder / "src")
        command = self.build(self.folder / "build/../src/flush-local-notify.bad.c", 3)
        verdict = self.run_job(command, options=("--source-root", "src", "-o", "it's out"))
        self.assertRegex(verdict.output, r"--> flush-local-notify.bad.c:\d+")
        self.assertNotIn(source, verdict.output)
        hint = verdict.output.split("step through it with: ")[1].splitlines()[0]
        self.assertEqual(shlex.split(hint), ["rmacheck", "replay", "it's out/1.rmt"])

    def test_a_suite_starts_with_one_screen_and_says_each_caveat_once(self):
        self.library.build(CASES / "strided-puts.bad.c", self.folder / "racy", "-g")
        dies = self.build(PROGRAMS / "faults_of_libraries/abort_between_calls.c", 2)
        jobs = [[*self.launcher(3), "./racy"]] * 20 + [dies] * 3
        script = "\n".join(shlex.join(map(str, job)) + " 2> /dev/null" for job in jobs)
        output = self.run_job(["sh", "-c", script + "; true"]).output
        overview = output.split("\n\n")[0].splitlines()
        self.assertEqual(overview[0], "23 jobs: 0 clean, 20 with findings, 3 inconclusive")
        self.assertLess(len(overview), 24)
        self.assertEqual(output.count("is killed by signal 6"), 1, output)
        self.assertIn("and 2 more jobs: rank 1 is killed", output)

    @unittest.skipUnless(OPEN_MPI.installed, "mpi4py is built for Open MPI")
    def test_an_uncaught_exception_is_no_leak(self):
        command = [*self.launcher(2), "/usr/bin/python3", FOLDER / "raises.py"]
        self.assertEqual([each["kind"] for each in self.run_job(command).findings], ["leak"])
        verdict = self.run_job([*command, "bad input"])
        self.assertEqual(verdict.findings, [], verdict.output)
        self.assert_inconclusive(verdict, "uncaught exception")
