"""Runs the examples of the language's pages.

An `rma` block names its file on its first line. A `console` block has a command and its output. A
model that no command follows must be clean.
"""

import re
import shlex
from pathlib import Path

from tests.models.language_test import MODELS
from tests.models.model_case import ModelTest
from tests.models.protocols_test import TWINS


def without_stats(output):
    return [line.rstrip() for line in output.splitlines() if not line.startswith("  stats:")]


class DocsTest(ModelTest):
    def follow(self, page):
        blocks = re.findall(r"^```(\w*)\n(.*?)^```$", Path(page).read_text(), re.M | re.S)
        self.assertEqual({language for language, _ in blocks}, {"rma", "console"})
        for (language, text), (following, _) in zip(blocks, blocks[1:] + [("", "")]):
            first, rest = text.split("\n", 1)
            with self.subTest(first):
                if language == "console":
                    run = self.rmacheck(*shlex.split(first.removeprefix("$ rmacheck ")))
                    self.assertEqual(without_stats(run.stdout + run.stderr), without_stats(rest))
                    continue
                path = self.write(text, first.removeprefix("# "))
                if following != "console":
                    self.assert_proved(self.check(path))

    def test_reference(self):
        self.follow("docs/model-language.md")

    def test_tutorial(self):
        self.follow("docs/model-tutorial.md")

    def test_each_call_of_the_reference_is_used(self):
        page = Path("docs/model-language.md").read_text()
        calls = page[page.index("## One-sided"):page.index("## Reading a recorded run")]
        tables = "\n".join(line.split(" | ")[0] for line in calls.splitlines()
                           if line.startswith(("| `", "- `", "  `")))
        code = re.sub("#.*", "", "".join(path.read_text() for path in MODELS))
        named = set(re.findall(r"(?<![^ ])`([a-z_]+)", tables))
        self.assertGreater(len(named), 80)
        self.assertEqual(named - set(re.findall(r"\w+", code)), set())

    def test_the_tutorial_names_the_findings_of_the_library(self):
        page = Path("docs/model-tutorial.md").read_text()
        for name, kind in TWINS.items():
            self.assertRegex(page, rf"\| `{name}.rma` \|.*\| `{kind}` \|")
