"""SARIF and JUnit."""

import json
import re
from xml.etree import ElementTree

from tests.cli.command import CLEAN, HOSTILE, INCONCLUSIVE, RACE, WARNING, CommandTest


class Sarif(CommandTest):
    def run_of(self, trace, *options):
        self.on(trace, "check", "--sarif", "out.sarif", *options)
        log = json.loads((self.folder / "out.sarif").read_text())
        self.assertEqual(log["version"], "2.1.0")
        self.assertTrue(log["$schema"].endswith("/sarif-schema-2.1.0.json"))
        return log["runs"][0]

    def test_a_result_has_its_kind_and_paths_from_the_repository(self):
        (self.folder / ".git").mkdir()
        (self.folder / "build").mkdir()
        root, self.folder = self.folder, self.folder / "build"
        run = self.run_of(RACE.replace("at=app.c:21", f'at="{root}/src/my é.c:21"')
                          .replace("at=app.c:22", "at=/usr/include/x.h:22"))
        (result,) = run["results"]
        self.assertEqual((result["ruleId"], result["level"]), ("rma-race", "error"))
        self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "rma-race")
        self.assertEqual(result["locations"][0]["physicalLocation"], {
            "artifactLocation": {"uri": "src/my%20%C3%A9.c", "uriBaseId": "SRCROOT"},
            "region": {"startLine": 21}})
        self.assertEqual(result["relatedLocations"][0]["physicalLocation"]["artifactLocation"],
                         {"uri": "file:///usr/include/x.h"})
        self.assertEqual(run["originalUriBaseIds"]["SRCROOT"]["uri"], root.as_uri() + "/")

    def test_fingerprints_outlast_moved_lines(self):
        before, after = (self.run_of(trace)["results"][0]["partialFingerprints"]
                         for trace in (RACE, RACE.replace("app.c:", "app.c:1")))
        self.assertEqual(before, after)
        self.assertEqual(before["primaryLocationLineHash"], before["rmacheck/v2"])

    def test_an_incomplete_check_says_so_and_can_be_uploaded(self):
        for trace, complete in (CLEAN, True), (INCONCLUSIVE, False):
            (invocation,) = self.run_of(trace)["invocations"]
            self.assertTrue(invocation["executionSuccessful"])
            self.assertEqual(invocation["properties"], {"complete": complete})

    def test_a_location_without_a_line_has_a_file(self):
        (result,) = self.run_of(re.sub(r"at=\S+", "site=0", RACE))["results"]
        for location in result["locations"] + result["relatedLocations"]:
            self.assertTrue(location["physicalLocation"]["artifactLocation"]["uri"])
            self.assertGreater(location["physicalLocation"]["region"]["startLine"], 0)

    def test_what_is_set_aside_is_left_out(self):
        (self.folder / "known").write_text("kind=rma-race")
        self.assertEqual(self.run_of(RACE, "--suppressions", "known")["results"], [])
        self.on(RACE, "check", "--write-baseline", "baseline")
        self.assertEqual(self.run_of(RACE, "--baseline", "baseline")["results"], [])


class Junit(CommandTest):
    def suite_of(self, trace, *options):
        self.status = self.on(trace, "check", "--junit", "out.xml", *options).returncode
        return ElementTree.parse(self.folder / "out.xml").find("testsuite")

    def test_it_fails_exactly_when_the_command_does(self):
        (self.folder / "known").write_text("kind=rma-race")
        for trace, options, counts in (
                (CLEAN, (), (1, 0, 0, 0)), (RACE, (), (2, 1, 0, 0)), (WARNING, (), (2, 0, 0, 0)),
                (WARNING, ("--strict",), (2, 1, 0, 0)), (INCONCLUSIVE, (), (1, 0, 1, 0)),
                (RACE, ("--suppressions", "known"), (2, 0, 0, 1))):
            suite = self.suite_of(trace, *options)
            self.assertEqual(tuple(len(suite.findall(f".//{tag}"))
                                   for tag in ("testcase", "failure", "error", "skipped")), counts)
            self.assertEqual(tuple(int(suite.get(key))
                                   for key in ("tests", "failures", "errors", "skipped")), counts)
            self.assertEqual(self.status != 0, counts[1] + counts[2] > 0)

    def test_names_stay_text(self):
        case = self.suite_of(HOSTILE.replace(".c:21", r"\xef\xbf\xbf.c:21")).find("testcase")
        self.assertIn('</script><img src=x onerror=document.title=1>]]>&amp;"', case.get("name"))
        self.assertIn("help: synchronise", case.find("failure").text)
