"""No command removes or replaces a file that rmacheck did not write, or one of its inputs."""

import os
import subprocess
from pathlib import Path

from tests.cli.command import CLEAN, RACE, RMACHECK, CommandTest

FIXTURES = Path("tests/cli/fixtures").absolute()
REPORTS = ("--json", "--html", "--sarif", "--junit")
LISTS = ("--write-baseline", "--write-suppressions")
MODEL = "ranks 1\neach rank { barrier }\n"
START = ("--", "touch", "started")


class FilesTest(CommandTest):
    def write(self, name, text="mine\n"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def contents(self):
        return {str(path.relative_to(self.folder)): path.read_bytes()
                for path in self.folder.rglob("*") if path.is_file()}

    def assert_refused(self, cause, *arguments):
        before = self.contents()
        result = self.rmacheck(*arguments)
        self.assertEqual(result.returncode, 2, f"{arguments}\n{result.stdout}{result.stderr}")
        self.assertRegex(result.stderr, cause)
        self.assertEqual(self.contents(), before, arguments)


class Reports(FilesTest):
    def setUp(self):
        super().setUp()
        self.write("app.rmt", RACE)

    def test_every_command_refuses_a_file_of_the_users(self):
        self.write("mine")
        self.write("model.rma", MODEL)
        for option in *REPORTS, *LISTS:
            for verb, *rest in (("check", "app.rmt"), ("check", "model.rma"), ("replay", "app.rmt"),
                                ("run", *START), ("explore", *START), ("conform", *START)):
                if verb != "conform" or option in REPORTS:
                    self.assert_refused("mine:", verb, option, "mine", *rest)

    def test_files_that_only_resemble_a_report_are_the_users(self):
        for text in ('{"format": 1, "results": []}', '{"version": "2.1.0", "runs": [{"tool": {}}]}',
                     '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n<testsuite name="app">',
                     "<!DOCTYPE html>\n<title>rmacheck</title>notes", "# a heading\n", "\0\0"):
            self.write("mine", text)
            for option in "--json", "--write-baseline":
                self.assert_refused("mine: it would be overwritten", "check", option, "mine",
                                    "app.rmt")

    def test_a_header_is_no_file_of_suppressions(self):
        self.write("app.h", "#pragma once\n#define SIZE 4\n")
        self.assert_refused("app.h", "check", "--write-suppressions", "app.h", "app.rmt")

    def test_links_do_not_hide_a_file(self):
        self.write("mine")
        for target, cause in ("mine", "overwritten"), ("app.rmt", "an input"):
            (self.folder / f"soft-{target}").symlink_to(target)
            os.link(self.folder / target, self.folder / f"hard-{target}")
            for kind in "soft", "hard":
                self.assert_refused(cause, "check", "--json", f"{kind}-{target}", "app.rmt")

    def test_an_input_stays_even_if_it_is_empty_or_a_report(self):
        self.write("empty", "")
        self.assert_refused("an input", "check", "--suppressions", "empty", "--json", "empty",
                            "app.rmt")
        self.rmacheck("check", "--json", "old.json", "app.rmt")
        self.assert_refused("an input", "check", "--json", "old.json", "old.json")
        for word in "old.json", "--read=old.json":
            self.assert_refused("an input", "run", "--json", "old.json", *START, word)

    def test_two_outputs_cannot_share_a_path(self):
        (self.folder / "link").symlink_to("new")
        (self.folder / "here").symlink_to(".")
        for other in "new", "link", "here/new":
            for option in "--html", *LISTS:
                self.assert_refused("two outputs", "check", "--json", "new", option, other,
                                    "app.rmt")
        self.assert_refused("a witness", "check", "-o", ".", "--json", "1.rmt", "app.rmt")
        self.assert_refused("two outputs", "explore", "-o", ".", "--json", "output.txt", *START)

    def test_a_refusal_keeps_the_other_reports(self):
        self.rmacheck("check", "--json", "old.json", "app.rmt")
        self.write("mine")
        self.assert_refused("mine", "check", "--json", "old.json", "--html", "mine", "app.rmt")

    def test_its_own_outputs_and_empty_files_are_written_again(self):
        self.write("report", "")
        (self.folder / "link").symlink_to("report")
        for option, name in zip([*REPORTS, "--json"], ["report", "link"] * 3):
            self.assertEqual(self.rmacheck("check", option, name, "app.rmt").returncode, 1)
        self.assertIn('"verdict"', (self.folder / "report").read_text())
        self.assertTrue((self.folder / "link").is_symlink())
        self.write("base", "# ours\n" + (FIXTURES / "version1.baseline").read_text())
        result = self.rmacheck("check", "--baseline", "base", "--write-baseline", "base", "app.rmt")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("leak", (self.folder / "base").read_text())

    def test_a_stream_is_added_to(self):
        piped = self.rmacheck("check", "--json", "/dev/stdout", "--html", "/dev/null", "--sarif",
                              "/dev/null", "app.rmt")
        self.assertIn('"verdict": "findings"', piped.stdout)
        log = self.write("log")
        with log.open("a") as output:
            subprocess.run([RMACHECK, "check", "--json", "/dev/stdout", "app.rmt"],
                           cwd=self.folder, stdout=output)
        self.assertRegex(log.read_text(),
                         r'(?s)^mine\n\{\n  "format".*\}\ncause: .*\nerror\[rma-race\]')

    def test_what_the_program_writes_there_stays(self):
        result = self.rmacheck("run", "--json", "out", "--", "sh", "-c", "echo mine > out")
        self.assertEqual((result.returncode, (self.folder / "out").read_text()), (2, "mine\n"))


class Witnesses(FilesTest):
    def test_only_witnesses_are_removed(self):
        self.on(RACE, "check", "-o", "first")
        witness = (self.folder / "first/1.rmt").read_text()
        self.write("out/1.rmt", RACE)
        self.write("out/2.rmt", self.rmacheck("dump", "app.rmt").stdout)
        self.write("out/3.c")
        (self.folder / "out/4.rmt").symlink_to("../first/1.rmt")
        self.write("app.rmt", CLEAN)
        before = self.contents()
        self.write("out/5.rmt", witness)
        self.assertEqual(self.rmacheck("check", "-o", "out", "app.rmt").returncode, 0)
        self.assertEqual(self.contents(), before)

    def test_a_witness_that_is_an_input_stays(self):
        # A model reads only a whole run.
        witness = self.on(RACE, "dump").stdout.replace("\n", "\n# rma-race: a witness\n", 1)
        self.write("rmacheck.out/1.rmt", witness)
        (self.folder / "link.rmt").symlink_to("rmacheck.out/1.rmt")
        self.write("reads.rma", "ranks input.ranks\neach rank { barrier }\n")
        for arguments in (("check", "link.rmt"), ("check", "reads.rma", "--input", "link.rmt"),
                          ("run", "--", "cat", "rmacheck.out/1.rmt")):
            self.assertNotEqual(self.rmacheck(*arguments).returncode, 2, arguments)
            self.assertEqual((self.folder / "rmacheck.out/1.rmt").read_text(), witness)

    def test_a_models_witnesses_are_replaced(self):
        for text in "assert me == 1", "if me == 1 { reachable }", "":
            self.write("model.rma", MODEL.replace("barrier", text or "barrier"))
            self.assertEqual(self.rmacheck("check", "model.rma").returncode, 1 if text else 0)
            self.assertEqual(os.listdir(self.folder / "rmacheck.out"), ["1.rmt"] if text else [])


class Folders(FilesTest):
    def test_explore_refuses_files_under_its_names(self):
        for name in "output.txt", "search.jsonl", "trace/data":
            path = self.write(name)
            self.assert_refused(path.name, "explore", "-o", ".", *START)
            path.unlink()

    def test_explore_replaces_its_output_only_as_it_left_it(self):
        self.write("runs/0/output.txt")
        for word in "first", "second":
            self.assertEqual(self.rmacheck("explore", "-o", ".", "--", "echo", word).returncode, 3)
            self.assertEqual((self.folder / "output.txt").read_text(), word + "\n")
        self.assertEqual([path.name for path in self.folder.glob("runs*")], ["runs"])
        self.assertEqual((self.folder / "runs/0/output.txt").read_text(), "mine\n")
        self.write("output.txt")
        self.assert_refused("output.txt", "explore", "-o", ".", *START)

    def test_explore_keeps_what_the_program_writes_under_that_name(self):
        result = self.rmacheck("explore", "-o", ".", "--", "sh", "-c", "echo mine > output.txt")
        self.assertIn("output.txt: it would be overwritten", result.stderr)
        self.assertEqual((self.folder / "output.txt").read_text(), "mine\n")

    def test_explore_knows_a_search_that_left_no_note(self):
        for changed_later, status in (False, 3), (True, 2):
            self.rmacheck("explore", "--", "echo", "first")
            (self.folder / "rmacheck.out/output.rmnote").unlink()
            if changed_later:
                later = (self.folder / "rmacheck.out/trace").stat().st_mtime + 1
                os.utime(self.write("rmacheck.out/output.txt"), (later, later))
            self.assertEqual(self.rmacheck("explore", "--", "true").returncode, status)

    def test_a_trace_that_is_an_input_stays(self):
        self.assertEqual(subprocess.run([Path("bench/generate").absolute(), "trace", "fences", "2",
                                         "100"], cwd=self.folder).returncode, 0)
        for file in "rank-0.rmb", "rank-7.rmb", "manifest.rmb":
            self.assert_refused("change the trace", "check", "--json", f"trace/{file}", "trace")
        self.assert_refused("an input", "run", "-o", ".", "--schedule", "trace", *START)
        self.assert_refused("an input", "record", "-o", "trace", *START, "trace/rank-0.rmb")
        self.assert_refused("an input", "merge", "-o", "trace", "trace/")
        (self.folder / "all").mkdir()
        (self.folder / "trace").rename(self.folder / "all/job-1")
        self.assert_refused("an input", "merge", "-o", "all", "all/job-1")
        self.assert_refused("an input", "merge", "-o", "all/job-1", "all")

    def test_a_folder_of_the_users_is_no_job(self):
        (self.folder / "trace/job-plans").mkdir(parents=True)
        self.assert_refused("job-plans", "record", "-o", "trace", *START)
