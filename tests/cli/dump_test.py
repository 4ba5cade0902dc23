"""`dump`: its filters, and its formats for Perfetto and Graphviz."""

import json
import re
import subprocess
from xml.etree import ElementTree

from tests.cli.command import CLEAN, HEADER, HOSTILE, CommandTest

HANDOVER = HEADER + """\
*: win_allocate new=a size=16 entered=1000000000 returned=1000001000
*: win_allocate new=b size=16 entered=1000002000 returned=1000003000
1: win_lock win=b target=0 entered=2000000000 returned=2000001000
1: put win=b target=0
1: win_unlock win=b target=0 entered=2500000000 returned=2500001000
1: send dest=2 entered=3000000000 returned=3000001000
2: recv source=1 entered=1500000000 returned=3000002000
*: barrier entered=4000000000 returned=4000001000
"""


class Dump(CommandTest):
    def dump(self, trace, *options):
        result = self.on(trace, "dump", *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def calls(self, *options):
        return [call for call in re.findall(r"^(\d: \w+)", self.dump(HANDOVER, *options), re.M)
                if not call.endswith("cut")]

    def test_filters(self):
        self.assertEqual(self.calls("--rank", "0"), ["0: win_allocate"] * 2 + ["0: barrier"])
        self.assertEqual(self.calls("--rank", "1..2", "--window", "2"),
                         ["1: win_allocate", "1: win_lock", "1: put", "1: win_unlock",
                          "2: win_allocate"])
        self.assertEqual(self.calls("--time", "0.9..1.2"), ["1: win_lock", "1: put", "2: recv"])
        self.assertEqual(self.calls("--time", "2.5.."), [f"{rank}: barrier" for rank in range(3)])

    def test_a_selection_is_never_clean(self):
        self.assertEqual(self.on(self.dump(CLEAN), "check").returncode, 0)
        self.assertEqual(self.on(self.dump(CLEAN, "--rank", "0,1"), "check").returncode, 3)

    def test_bad_filters(self):
        for option, value in (("--rank", "3"), ("--window", "3"), ("--time", "2..1"),
                              ("--time", "1"), ("--time", "1,5..2")):
            result = self.on(HANDOVER, "dump", option, value)
            self.assertEqual(result.returncode, 2)
            self.assertIn(option, result.stderr)

    def test_perfetto_has_calls_operations_epochs_and_order(self):
        events = json.loads(self.dump(HANDOVER, "--format", "perfetto"))["traceEvents"]

        def times(category, name):
            return [(event["ph"], event["pid"], round(event["ts"])) for event in events
                    if (event.get("cat"), event["name"]) == (category, name)]

        self.assertEqual(times("call", "MPI_Recv"), [("X", 3, 500_000)])
        self.assertEqual(times("operation", "MPI_Put"), [("b", 2, 1_000_001), ("e", 2, 1_500_001)])
        self.assertEqual(times("epoch", "MPI_Win_lock"), [("b", 2, 1_000_000), ("e", 2, 1_500_001)])
        self.assertEqual(times("order", "orders")[-2:], [("s", 2, 2_000_000), ("f", 3, 2_000_002)])

    def test_perfetto_keeps_nanoseconds_at_todays_times(self):
        trace = HEADER + "*: barrier entered=1800000000000000001 returned=1800000000000000038\n"
        events = json.loads(self.dump(trace, "--format", "perfetto"))["traceEvents"]
        calls = [event for event in events if event["name"] == "MPI_Barrier"]
        self.assertEqual({round(call["dur"], 3) for call in calls}, {0.037})

    def draw(self, trace):
        drawn = subprocess.run(["dot", "-Tsvg"], input=self.dump(trace, "--format", "dot"),
                               capture_output=True, text=True, check=True)
        self.assertNotIn("Warning", drawn.stderr)
        return [text.text for text in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]

    def test_graphviz_draws_the_order(self):
        self.assertEqual(self.draw(HANDOVER).count("MPI_Barrier"), 3)
        graph = self.dump(HANDOVER, "--format", "dot")
        names = dict(re.findall(r'(c\d+) \[label="(\w+)', graph))
        self.assertCountEqual(
            [(names[a], names[b]) for a, b in re.findall(r"(c\d+) -> (c\d+) \[color", graph)],
            [("MPI_Win_allocate", "MPI_Win_unlock"), ("MPI_Send", "MPI_Recv")]
            + [("MPI_Barrier", "MPI_Barrier")] * 2)

    def test_names_stay_text(self):
        self.assertIn('</script><img src=x onerror=document.title=1>]]>&amp;"\\???\ufffd.c:21',
                      self.draw(HOSTILE))
        self.assertIn("onerror", str(json.loads(self.dump(HOSTILE, "--format", "perfetto"))))
        self.assertNotRegex(self.dump(HOSTILE), "[\x1b\x9b]")
