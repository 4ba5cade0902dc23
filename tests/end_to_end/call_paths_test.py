"""Two races of a real program that go through one helper function."""

from tests.end_to_end.harness import PROGRAMS, EndToEndTest


class CallPaths(EndToEndTest):
    def test_setting_one_aside_leaves_the_other(self):
        for flags in ("-g", "-O0"), ("-g", "-O2"), ("-O0", "-s"):
            with self.subTest(flags):
                command = self.build(PROGRAMS / "two_races_one_helper.c", 2, flags)
                (self.folder / "known").write_text("")
                first = self.run_job([*command, "first"], options=(
                    "--write-baseline", "base", "--write-suppressions", "known"))
                self.assertEqual(len(first.findings), 1, first.output)
                both = self.run_job(command, options=("--suppressions", "known"))
                self.assertEqual((len(both.findings), len(both.report["suppressed"])), (1, 1))
                again = self.verdict("check", "--baseline", "base", "rmacheck.out/trace")
                # Without symbols, a baseline can only count them.
                self.assertEqual(len(again.findings), 2 if "-s" in flags else 1, again.output)
