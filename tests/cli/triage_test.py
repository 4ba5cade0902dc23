"""Suppressions and baselines."""

import re
from pathlib import Path

from tests.cli.command import CLEAN, HEADER, LEAK, RACE, UNMODELLED, CommandTest

FIXTURES = Path("tests/cli/fixtures").absolute()
STACK = """\
site 1 function=H5FD_write module=/usr/lib/libhdf5.so.103 offset=1
site 1 function="io::save(int, char*)" file="/src/my [lib]/säve.cc" line=8 module=/opt/app
site 1 function=main file=/src/main.cc line=21 module=/opt/app
"""
DEEP_RACE = RACE.replace(HEADER, HEADER + STACK).replace("at=app.c:21", "site=1")
RACE_AND_LEAK = RACE.replace("*: init\n", "*: init\n" + LEAK)
TWO_RACES = RACE.replace("1,2: win_unlock",
                         "2: get win=w target=0 disp=1 at=app.c:19\n1,2: win_unlock")


class Suppressions(CommandTest):
    def check(self, trace, entries, *options):
        (self.folder / "known").write_bytes(entries.encode())
        return self.on(trace, "check", "--suppressions", "known", *options)

    def test_an_entry_matches_a_frame_from_the_call_to_the_users_line(self):
        for entry, matches in (
                ("kind=rma-race", True), ("kind=leak", False), ("function=io::save", True),
                ("function=H5*", True), ("function=main", False), ("file=säve.cc", True),
                ("file=ve.cc", False), ("file=/src/my*", True), ("library=libhdf5", True),
                ("library=libhdf5.so.*", True), ("library=libhdf", False), ("file=app.c", True),
                ("function=H5* file=säve.cc", False), ("kind=leak function=H5*", False)):
            with self.subTest(entry):
                result = self.check(DEEP_RACE, entry)
                self.assertEqual(result.returncode, 0 if matches else 1, result.stderr)
                self.assertEqual("unused suppression: known:1" in result.stdout, not matches)

    def test_both_lists_may_come_from_a_pipe(self):
        self.on(RACE, "check", "--write-baseline", "baseline")
        for option, text in (("--suppressions", "kind=rma-race\n"),
                             ("--baseline", (self.folder / "baseline").read_text())):
            result = self.on(RACE, "check", option, "/dev/stdin", answers=text)
            self.assertEqual(result.returncode, 0, result.stdout)

    def test_the_fixture_of_version_1(self):
        report = self.report(RACE, "--suppressions", FIXTURES / "version1.suppressions")
        self.assertEqual((report["verdict"], report["findings"]), ("clean", []))
        self.assertEqual([(each["kind"], each["by"][-2:]) for each in report["suppressed"]],
                         [("rma-race", ":5")])
        self.assertEqual([place[-2:] for place in report["unused_suppressions"]], [":4", ":6"])

    def test_files_read_the_same_however_they_are_saved(self):
        for text in ("\ufeffkind=rma-race\r\n", "# déjà vu\rkind=rma-race",
                     "\tkind=rma-race\t#\n\n"):
            self.assertEqual(self.check(RACE, text).returncode, 0, text)

    def test_a_mistake_names_its_place_and_stops_the_run_before_it_starts(self):
        for text, message in (("\nknd=leak", "known:2:1: 'knd' is not.*did you mean 'kind'"),
                              ("kind=rma_race", "known:1:6: .*did you mean 'rma-race'"),
                              ("file", "write file=PATTERN"), ("file=a file=b", "given twice"),
                              ("rmacheck-suppressions 2", "version 1")):
            result = self.check(RACE, text)
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, message)
        result = self.rmacheck("run", "--suppressions", "known", "--", "touch", "started")
        self.assertEqual(result.returncode, 2)
        self.assertFalse((self.folder / "started").exists())

    def test_written_entries_match_and_keep_what_was_there(self):
        (self.folder / "known").write_text("kind=deadlock  # mine")
        trace = DEEP_RACE.replace("säve", "s[ä]ve").replace("*: init\n", "*: init\n" + LEAK)
        for _ in range(2):
            self.assertEqual(self.on(trace, "check", "--write-suppressions", "known").returncode, 1)
        text = (self.folder / "known").read_text()
        self.assertTrue(text.startswith("kind=deadlock  # mine\n"))
        self.assertEqual(len(re.findall("^kind=", text, re.M)), 3, text)
        self.assertEqual(self.check(trace, text, "--strict").returncode, 0)

    def test_what_was_not_checked_stays_inconclusive(self):
        unmodelled = RACE.replace("*: finalize\n", UNMODELLED)
        self.assertEqual(self.check(unmodelled, "kind=*").returncode, 3)
        (self.folder / "fails.rma").write_text("ranks 2\neach rank { assert me == 0 }\n")
        result = self.rmacheck("check", "fails.rma", "--suppressions", "known")
        self.assertEqual(result.returncode, 3, result.stdout + result.stderr)

    def test_no_other_file_is_overwritten(self):
        (self.folder / "notes").write_text("my notes\n")
        for options in (("--write-baseline", "notes"), ("--write-suppressions", "notes"),
                        ("--json", "known"), ("--json", "same", "--html", "./same")):
            self.assertEqual(self.check(RACE, "kind=leak", *options).returncode, 2, options)
        self.assertEqual((self.folder / "notes").read_text(), "my notes\n")
        self.assertEqual((self.folder / "known").read_text(), "kind=leak")


class Baselines(CommandTest):
    def against(self, before, now):
        self.on(before, "check", "--write-baseline", "base")
        return self.report(now, "--strict", "--baseline", "base")

    def test_only_new_findings_fail_wherever_the_lines_move(self):
        moved = RACE.replace("at=app.c:", "at=elsewhere/app.c:1")
        report = self.against(RACE, moved)
        self.assertEqual((report["verdict"], len(report["in_baseline"])), ("clean", 1))
        report = self.against(moved, RACE_AND_LEAK)
        self.assertEqual([finding["kind"] for finding in report["findings"]], ["leak"])

    def test_one_more_of_the_same_look_is_new(self):
        report = self.against(RACE, TWO_RACES)
        self.assertEqual(report["verdict"], "findings")
        self.assertIn("cannot tell which is new", report["findings"][0]["notes"][-1])
        self.assertEqual(self.against(TWO_RACES, RACE)["verdict"], "clean")

    def test_the_fixture_of_version_1(self):
        for trace, gone in (RACE, "1 finding"), (CLEAN, "2 findings"):
            result = self.on(trace, "check", "--baseline", FIXTURES / "version1.baseline")
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn(f"not in this run: {gone}\n", result.stdout)

    def test_a_run_that_checks_nothing_keeps_the_baseline(self):
        self.on(RACE, "check", "--write-baseline", "base")
        self.rmacheck("run", "--write-baseline", "base", "--", "true")
        self.assertIn("rma-race", (self.folder / "base").read_text())
