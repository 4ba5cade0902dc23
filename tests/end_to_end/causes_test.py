"""Real programs get the one change that mends them, and the choices that broke them."""

from pathlib import Path

from tests.end_to_end.harness import CASES, EXAMPLES, PROGRAMS, OwnMpiTest, header_of


def marked_lines(source, mark):
    return {number for number, line in enumerate(source.read_text().splitlines(), 1)
            if mark in line}


class Causes(OwnMpiTest):
    def run_case(self, source):
        header = header_of(source)
        return self.run_job(self.build(source, header["ranks"],
                                       instrumented=header["needs"] == "accesses"))

    def sole_cause(self, verdict, source):
        [cause] = verdict.report["causes"]
        self.assertEqual((Path(cause["file"]).name, cause["verified"], cause["findings"]),
                         (source.name, True, list(range(len(verdict.findings)))), verdict.output)
        return cause

    def test_each_fault_has_one_cause_on_a_marked_line(self):
        sources = sorted((CASES / "repairs").glob("*.c"))
        self.assertEqual(len(sources), 4)
        for source in sources:
            with self.subTest(source.name):
                cause = self.sole_cause(self.run_case(source), source)
                self.assertIn(cause["line"], marked_lines(source, "<- fix"))

    def test_the_three_findings_of_the_example_come_from_its_flush(self):
        source = EXAMPLES / "aggregate.c"
        verdict = self.run_job([*self.build(source, 3), "out.dat"])
        cause = self.sole_cause(verdict, source)
        self.assertEqual({cause["line"]}, marked_lines(source, "MPI_Win_flush_local"))
        self.assertEqual((cause["change"], len(cause["findings"])),
                         ("use MPI_Win_flush in place of MPI_Win_flush_local", 3))

    def test_only_races_of_a_wrong_layout_or_lifetime_lack_a_cause(self):
        races = [source for source in sorted(CASES.glob("*.bad.c"))
                 if "race" in header_of(source)["expect"]]
        lacking = [source.name for source in races
                   if not any(cause["verified"]
                              for cause in self.run_case(source).report["causes"])]
        self.assertEqual(lacking, ["file-views.bad.c", "put-from-dead-stack-variable.bad.c"])

    def test_a_lost_wakeup_names_its_two_updates_and_the_flush_that_a_new_search_proves(self):
        source = PROGRAMS / "lost_wakeup.c"
        verdict = self.explore(self.build(source, 2))
        clear, answer = sorted(marked_lines(source, "<- here"))
        [finding] = verdict.findings
        self.assertIn(f"rank 0's MPI_Accumulate at lost_wakeup.c:{clear} landed after rank 1's "
                      f"MPI_Accumulate at lost_wakeup.c:{answer}", finding["notes"][0])
        self.assertEqual(self.sole_cause(verdict, source)["line"], clear)
        self.assertIn("verified: in a new search", verdict.output)
        self.assertIn('choose name="MPI_Accumulate lands [land', finding["witness"])
        self.assertRegex(self.rmacheck("replay", "rmacheck.out/1.rmt").stdout,
                         rf"rank 1  MPI_Accumulate lands  \[\S*lost_wakeup.c:{answer}\]")

    def test_the_repair_of_an_explored_race_is_searched_again(self):
        for name in "flush-local-notify", "increment-by-get-and-put":
            with self.subTest(name):
                source = CASES / f"{name}.bad.c"
                verdict = self.explore(self.build(source, 3))
                self.sole_cause(verdict, source)
                self.assertIn("verified: in a new search", verdict.output)
