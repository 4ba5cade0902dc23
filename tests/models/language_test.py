"""Runs the models of language/, which between them use all of the language.

Each must be clean as it stands. A comment such as `# BUG=2: leak` or `# BUG=3: warning leak` says
that with this value the model has that kind of finding, and that the line is at fault. No other
kind may be found, unless it is listed as a consequence: `# BUG=1: rma-race, then assertion`.
"""

import re
from pathlib import Path

from tests.models.model_case import ModelTest, label

MODELS = sorted(Path("tests/models/language").glob("*.rma"))


def expectations(path):
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := re.search(r"# BUG=(\d+): (.*)", line):
            yield mark[1], re.split(", (?:then )?", mark[2]), number


class LanguageTest(ModelTest):
    def test_right_uses_are_clean(self):
        self.assertTrue(MODELS)
        for path in MODELS:
            with self.subTest(path.name):
                self.assert_proved(self.check(path))

    def test_wrong_uses_are_found_at_their_lines_and_replay(self):
        for path in MODELS:
            for bug, (kind, *consequences), line in expectations(path):
                with self.subTest(path.name, BUG=bug):
                    report = self.check(path, "-D", "BUG=" + bug)
                    kinds = {label(each) for each in report["findings"]}
                    self.assertEqual(kinds - set(consequences), {kind}, report["text"])
                    findings = [each for each in report["findings"] if label(each) == kind]
                    self.assertEqual(report["verdict"] == "clean", kind.startswith("warning"))
                    self.assertIn(line, [place["line"] for each in findings
                                         for place in each["locations"] if place["role"] == "side"],
                                  report["text"])
                    self.assert_witnesses_replay(report)

    def test_each_wrong_use_has_an_expectation(self):
        for path in MODELS:
            with self.subTest(path.name):
                self.assertEqual(set(re.findall(r"BUG [=!]= (\d+)", path.read_text())),
                                 {bug for bug, _, _ in expectations(path)})
