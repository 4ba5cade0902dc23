"""Findings are told apart by their call paths, and so are those that are set aside."""

import itertools
import re
from pathlib import Path

from tests.cli.command import CommandTest

FIXTURES = Path("tests/cli/fixtures").absolute()
MARK = "store:4 mark:5 main:13"
OWN = "store:4 own:6 main:15"
LUCKY = r"""0: win_lock win=w target=1
0: \1
0: win_unlock win=w target=1
0: win_lock win=w target=0 exclusive
0: put win=w target=0 disp=0 addr=0x3000 count=1 type=int
0: win_unlock win=w target=0
1: win_lock win=w target=0 exclusive
1: put win=w target=0 disp=1 addr=0x3000 count=1 type=int
1: win_unlock win=w target=0
1: win_lock win=w target=1
1: \2
1: win_unlock win=w target=1
"""


def trace_of(*races, frame="function={} file=app.c line={}"):
    """A race is a stack, or one for each of two ranks, of FUNCTION:LINE from the inside out."""
    pairs = [race if isinstance(race, tuple) else (race, race) for race in races]
    sites = {stack: number for number, stack in enumerate(dict.fromkeys(sum(pairs, ())), 1)}
    lines = ["rmacheck-trace 1", "ranks 2"]
    for stack, number in sites.items():
        lines += [f"site {number} {frame.format(*each.split(':'))}" for each in stack.split()]
    lines += ["*: init", "*: win_allocate new=w addr=0x1000 size=16 unit=4", "*: win_fence win=w"]
    for pair in pairs:
        for rank, stack in enumerate(pair):
            site = f"site={sites[stack]}" if stack else "site=0"
            lines.append(f"{rank}: put win=w target=0 disp=0 addr=0x2000 count=1 type=int {site}")
        lines.append("*: win_fence win=w")
    return "\n".join([*lines, "*: win_free win=w", "*: finalize\n"])


class Folding(CommandTest):
    def counts(self, *races):
        return [finding["count"] for finding in self.report(trace_of(*races))["findings"]]

    def test_two_callers_of_one_helper_are_two_findings_and_loops_fold(self):
        self.assertEqual(self.counts(MARK, OWN, MARK, MARK), [3, 1])
        self.assertEqual(self.counts("store:4 main:13", "store:4 main:14"), [1, 1])

    def test_predicted_races_are_told_apart_too(self):
        trace = trace_of(MARK, OWN).replace("win_fence win=w", "barrier")
        trace = trace.replace("target=0", "target=1")
        # Only the order in which they got the exclusive lock keeps rank 0's Put from rank 1's.
        trace = re.sub(r"0: (put.*)\n1: (put.*)\n", LUCKY, trace)
        self.assertEqual([finding["certainty"] for finding in self.report(trace)["findings"]],
                         ["predicted"] * 2)

    def test_recursion_folds_at_any_depth_and_through_any_of_its_calls(self):
        rounds = [" ".join(calls) for depth in range(4)
                  for calls in itertools.product(["walk:8", "walk:9", "visit:2 walk:10"],
                                                 repeat=depth)]
        stacks = [f"store:4 walk:7 {calls} main:13" for calls in rounds]
        cut_short = "store:4 walk:7" + " walk:8" * 30
        self.assertEqual(self.counts(*stacks, cut_short), [len(stacks) + 1])

    def test_the_report_shows_where_the_paths_differ(self):
        deep = "store:4 a:5 b:6 c:7 d:8 main:"
        shown = self.on(trace_of(deep + "13", deep + "14"), "check", "--junit", "cases").stdout
        for line in 13, 14:
            self.assertIn(f"called from app.c:{line}\n", shown)
        names = re.findall('name="(rma-race.*)"', (self.folder / "cases").read_text())
        self.assertEqual(len(set(names)), 2)

    def test_all_pairs_of_many_callers_give_a_short_report_but_hide_nothing(self):
        callers = [f"store:4 f{n}:{100 + n} main:99" for n in range(20)]
        pairs = list(itertools.combinations(callers, 2))
        findings = self.report(trace_of(*pairs))["findings"]
        self.assertEqual((len(findings), sum(each["count"] for each in findings)), (19, 190))
        self.assertIn("171 more findings", findings[0]["notes"][-1])
        self.on(trace_of(*pairs[:-1]), "check", "--write-baseline", "base")
        [new] = self.report(trace_of(*pairs), "--baseline", "base")["findings"]
        self.assertEqual({place["stack"][1] for place in new["locations"][:2]},
                         {"app.c:118", "app.c:119"})
        self.assertEqual(self.rmacheck("replay", "rmacheck.out/1.rmt").returncode, 1)

    def test_paths_past_the_limit_never_pass_for_clean(self):
        callers = [f"store:4 f{n}:{100 + n} main:99" for n in range(65)]
        (self.folder / "known").write_text("function=store")
        result = self.on(trace_of(*itertools.combinations(callers, 2)), "check",
                         "--suppressions", "known")
        self.assertEqual(result.returncode, 3)
        self.assertIn("further call paths", result.stdout)


class SettingAside(CommandTest):
    def reported(self, trace, *options):
        """The nearest caller of each finding that is left."""
        report = self.report(trace, *options)
        return [finding["locations"][0]["stack"][1:2] for finding in report["findings"]]

    def test_a_baseline_lets_a_new_caller_fail_and_lines_move(self):
        self.on(trace_of(MARK), "check", "--write-baseline", "base")
        fixture = FIXTURES / "version1-callers.baseline"
        self.assertEqual((self.folder / "base").read_text(), fixture.read_text())
        moved = "store:14 mark:15 main:23"
        self.assertEqual(self.reported(trace_of(moved), "--baseline", fixture), [])
        for races in (MARK, OWN), (OWN,):
            self.assertEqual(self.reported(trace_of(*races), "--baseline", fixture), [["app.c:6"]])

    def test_a_line_without_callers_stands_for_one_finding(self):
        (self.folder / "base").write_text(
            "rmacheck-baseline 1\nerror rma-race side=MPI_Put@store@app.c\n")
        self.assertEqual(self.reported(trace_of(MARK), "--baseline", "base"), [])
        self.assertEqual(len(self.reported(trace_of(MARK, OWN), "--baseline", "base")), 2)

    def test_a_suppression_names_callers(self):
        for entry, left in (("function=store", 0), ("caller=mark", 1), ("caller=app.c:13", 1),
                            ("caller=mark caller=main", 1), ("caller=main caller=mark", 2),
                            ("caller=store", 2), ("at=app.c:4", 0), ("at=app.c:5", 2),
                            ("caller=mark with=own", 2), ("with=store with=own", 1),
                            ((FIXTURES / "version1-callers.suppressions").read_text(), 1)):
            (self.folder / "known").write_text(entry)
            self.assertEqual(len(self.reported(trace_of(MARK, OWN), "--suppressions", "known")),
                             left, entry)

    def test_a_written_entry_matches_its_finding_and_no_new_one(self):
        forms = ("function={} file=app.c line={}", "function={} module=/bin/app offset={}",
                 "module=/bin/app offset={1}")
        races = ((MARK, OWN), (MARK, (MARK, OWN)), ("main:13", "main:14"),
                 ("store:4 main:13", "store:4 main:14"))
        for frame, (old, new) in itertools.product(forms, races):
            with self.subTest(frame=frame, new=new):
                (self.folder / "known").write_text("")
                self.on(trace_of(old, frame=frame), "check", "--write-suppressions", "known")
                report = self.report(trace_of(old, new, frame=frame), "--suppressions", "known")
                self.assertEqual((len(report["suppressed"]), len(report["findings"])), (1, 1))

    def test_a_finding_without_a_place_gets_no_entry(self):
        for _ in range(2):
            self.on(trace_of(""), "check", "--write-suppressions", "known")
        self.assertEqual((self.folder / "known").read_text().count("gets no entry"), 1)
        self.assertEqual(self.on(trace_of(""), "check", "--suppressions", "known").returncode, 1)
