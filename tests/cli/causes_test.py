"""Verified repairs of text traces and models, and the choices that break a model."""

import json
import re
from xml.etree import ElementTree

from tests.cli.command import APP, HEADER, RACE, CommandTest

WINDOW = HEADER + """\
*: win_allocate new=w size=16 unit=4 at=app.c:1
*: win_lock_all win=w at=app.c:2
"""
END = "*: win_unlock_all win=w at=app.c:30\n*: win_free win=w at=app.c:31\n"
NOTIFY = """\
1: put win=w target=0 type=int addr=0x100 at=app.c:5
1: win_flush_local win=w target=0 at=app.c:6
1: send dest=2 at=app.c:7
2: recv source=1 at=app.c:8
2: get win=w target=0 type=int addr=0x100 at=app.c:9
2: win_flush win=w target=0 at=app.c:10
"""
CHANGE = "use MPI_Win_flush in place of MPI_Win_flush_local"

# Under an exclusive lock on its own window, rank 0 would wait for ever for rank 1's Put.
POLLS_UNDER_LOCK = HEADER + """\
*: win_allocate new=w size=16 unit=4 at=app.c:1
0: win_lock win=w target=0 at=app.c:2
0: get win=w target=0 type=int addr=0x100 fetched=0 at=app.c:3
0: win_flush win=w target=0 at=app.c:4
1: win_lock_all win=w at=app.c:5
1: put win=w target=0 type=int value=1 at=app.c:6
1: win_unlock_all win=w at=app.c:7
0: get win=w target=0 type=int addr=0x100 fetched=1 at=app.c:3
0: win_flush win=w target=0 at=app.c:4
0: win_unlock win=w target=0 at=app.c:8
*: win_free win=w at=app.c:9
"""

MAILBOX = """\
ranks 2
window data: int = 0 on rank 0 in box
window full: int = 0 on rank 0 in box
rank 1 {
  lock_all in box
  put data <- 7; flush_local 0 in box
  accumulate full <- 1
  unlock_all in box
}
rank 0 {
  lock_all in box
  await fetch(full) == 1
  get seen <- data
  unlock_all in box
}
"""
COUNTER = """\
ranks 2
window slots: int[2] = 0 on rank 0
each rank {
  lock_all
  let old = fetch(slots[1])
  swap(slots[1], old + 1)
  unlock_all
}
finally { assert slots[1] == 2 }
"""
PHILOSOPHERS = """\
ranks 3
each rank {
  let late = choose 0..2
  if late {
    ssend 1 to (me + 1) % 3
  } else {
    ssend 2 to (me + 1) % 3
  }
  var got: int
  recv got from (me + 2) % 3
}
"""


def changes_of(report):
    return [(cause["line"], cause["change"], cause["findings"]) for cause in report["causes"]
            if cause["verified"]]


class Traces(CommandTest):
    def test_a_weak_flush(self):
        self.assertEqual(changes_of(self.report(WINDOW + NOTIFY + END)), [(6, CHANGE, [0])])

    def test_a_change_applies_at_every_execution_in_a_long_run(self):
        rounds = (NOTIFY + "*: barrier at=app.c:11\n") * 3000
        [cause] = self.report(WINDOW + rounds + END)["causes"]
        self.assertEqual((cause["line"], cause["change"]), (6, CHANGE))

    def test_two_faults_are_two_causes(self):
        second = re.sub(r"app.c:(\d+)", lambda line: f"app.c:{int(line[1]) + 10}", NOTIFY)
        second = second.replace("type=int", "type=int disp=1")
        flush = "*: win_flush_all win=w at=app.c:11\n"
        report = self.report(WINDOW + NOTIFY + flush + second + END)
        self.assertEqual(changes_of(report), [(6, CHANGE, [0]), (16, CHANGE, [1])])

    def test_a_barrier_that_not_all_ranks_reach_is_no_repair(self):
        report = self.report(RACE)
        self.assertEqual(changes_of(report),
                         [(20, "use MPI_LOCK_EXCLUSIVE in place of MPI_LOCK_SHARED", [0])])

    def test_a_lock_that_would_starve_a_loop_is_no_repair(self):
        [(_, change, _)] = changes_of(self.report(POLLS_UNDER_LOCK))
        self.assertIn("MPI_Accumulate with MPI_REPLACE in place of MPI_Put", change)

    def test_it_says_so_if_nothing_works(self):
        report = self.report(HEADER + "*: file_open new=f path=a at=app.c:1\n"
                             "*: file_write_at_all file=f offset=0 count=4 at=app.c:2\n"
                             "*: file_close file=f at=app.c:3\n")
        self.assertEqual(report["causes"], [])
        self.assertIn("no small change was found", report["findings"][0]["notes"][-1])

    def test_every_format_leads_with_the_cause(self):
        (self.folder / "app.c").write_text(APP)
        text = self.on(WINDOW + NOTIFY + END, "check", "--sarif", "r.sarif",
                       "--junit", "r.xml").stdout
        start = f"cause: {CHANGE}\n  --> app.c:6\n        | statement(6);"
        self.assertTrue(text.startswith(start), text)
        [result] = json.loads((self.folder / "r.sarif").read_text())["runs"][0]["results"]
        self.assertTrue(result["message"]["text"].startswith(f"cause: app.c:6: {CHANGE}\n"))
        place = result["relatedLocations"][-1]["physicalLocation"]
        self.assertEqual(place["region"]["startLine"], 6)
        failure = ElementTree.parse(self.folder / "r.xml").find(".//failure")
        self.assertTrue(failure.get("message").startswith(f"cause: app.c:6: {CHANGE}"))

    def test_a_suppressed_finding_takes_its_cause_with_it(self):
        self.on(WINDOW + NOTIFY + END, "check", "--write-suppressions", "known")
        report = self.report(WINDOW + NOTIFY + END, "--suppressions", "known")
        self.assertEqual(report["causes"], [])

    def test_nothing_to_race_does_not_stand_under_a_race(self):
        race = (HEADER + "0: irecv source=1 addr=0x100 count=4 request=r at=app.c:1\n"
                "0: send dest=1 addr=0x100 count=4 at=app.c:2\n0: wait request=r\n"
                "1: recv source=0 count=4\n1: send dest=0 count=4\n")
        self.assertEqual(self.on(race, "check", "--write-suppressions", "known").returncode, 1)
        self.assertNotIn("NOTHING TO RACE",
                         self.on(race, "check", "--suppressions", "known").stdout)


class Models(CommandTest):
    def check(self, model):
        (self.folder / "app.rma").write_text(model)
        self.rmacheck("check", "app.rma", "--json", "report.json")
        return json.loads((self.folder / "report.json").read_text())

    def test_repairs_are_made_in_the_text_and_searched(self):
        self.assertEqual(changes_of(self.check(MAILBOX)), [(6, CHANGE, [0])])
        self.assertEqual(changes_of(self.check(MAILBOX.replace("; flush_local 0 in box", ""))),
                         [(7, "call MPI_Win_flush_all before this MPI_Accumulate", [0])])

    def test_the_order_that_mattered_is_named(self):
        [finding] = self.check(COUNTER)["findings"]
        self.assertRegex(finding["notes"][0],
                         r"what mattered: rank .'s MPI_Fetch_and_op on `slots\[1\]` at app.rma:6 "
                         r"landed after rank .'s MPI_Fetch_and_op on `slots\[1\]` at app.rma:5")

    def test_a_witness_has_one_line_a_step_in_the_models_names(self):
        self.check(COUNTER)
        steps = self.rmacheck("replay", "rmacheck.out/1.rmt").stdout.split("\n\n")[0]
        self.assertEqual(len(re.findall(r"fetch_and_op slots\[1\] @ 0 op=", steps)), 4, steps)
        self.assertNotRegex(steps, "disp=|flush_local|pending")
        self.assertIn("+ pending",
                      self.rmacheck("replay", "--changes", "rmacheck.out/1.rmt").stdout)

    def test_one_deadlock_is_one_finding(self):
        self.assertEqual([each["kind"] for each in self.check(PHILOSOPHERS)["findings"]],
                         ["deadlock"])
