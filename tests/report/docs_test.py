"""The manual's page on reports agrees with the reports."""

from pathlib import Path

from tests.cli.command import RACE, CommandTest

PAGE = Path("docs/reports.md")


class Manual(CommandTest):
    def test_every_key_is_in_the_manual(self):
        report = self.report(RACE)
        [finding] = report["findings"]
        manual = PAGE.read_text()
        for key in *report, *report["stats"], *finding, *finding["locations"][0]:
            self.assertTrue(f"`{key}`" in manual, key)

    def test_a_race_reads_as_in_the_manual(self):
        self.assertEqual(self.on(RACE, "check").stdout, PAGE.read_text().split("```\n")[1])
