"""Very long steps: each transfer in one is still checked, and --timeout is still kept."""

import json
import time

from tests.cli.command import CommandTest

MODEL = """\
param PUTS = 5000
param CLASH = -1    # rank 1's put of this number goes to a byte of rank 0's
param PENDING = -1  # rank 0's put of this number is still open after the barrier
ranks 3
window bytes: byte[2 * PUTS] on rank 2 in most
window late: byte on rank 2 in one

rank 0..2 {
  lock_all in one
  for number in 0..PUTS {
    if me == 0 and number == PENDING { put late <- 1 }
    let data = alloc byte
    *data = 1
    lock shared 2 in most
    put bytes[2 * number + (number == CLASH ? 0 : me)] <- *data
    unlock 2 in most
    free data
  }
  barrier
  unlock_all in one
}

rank 2 {
  barrier
  copy bytes <- 0
  late = 0
}
"""


class ManyPuts(CommandTest):
    def kinds(self, *definitions):
        (self.folder / "many.rma").write_text(MODEL)
        result = self.rmacheck("check", "many.rma", "--json", "report.json", *definitions)
        self.assertIn(result.returncode, (0, 1), result.stdout + result.stderr)
        report = json.loads((self.folder / "report.json").read_text())
        return [finding["kind"] for finding in report["findings"]]

    def test_disjoint_ones_are_clean(self):
        self.assertEqual(self.kinds("-DPUTS=20000"), [])

    def test_one_clash_is_found_wherever_it_is(self):
        for number in 0, 255, 256, 4095, 4096, 4999:
            with self.subTest(number):
                self.assertEqual(self.kinds(f"-DCLASH={number}"), ["rma-race"])

    def test_one_that_stays_open_among_finished_ones_races_later(self):
        for number in 0, 300, 4999:
            with self.subTest(number):
                self.assertEqual(self.kinds(f"-DPENDING={number}"), ["rma-race"])


class SlowSteps(CommandTest):
    def test_the_time_limit_ends_one(self):
        for status, body in (
                (1, "for i in 0..100000 { let p = alloc long[1000000]; p[0] = 1 }"),
                (3, "var a: byte[4000000] = 0\nvar b: byte[4000000]\n"
                    "for i in 0..100000 { copy b <- a }")):
            (self.folder / "slow.rma").write_text(f"ranks 1\neach rank {{\n{body}\n}}\n")
            start = time.monotonic()
            result = self.rmacheck("check", "slow.rma", "--timeout", "1")
            self.assertLess(time.monotonic() - start, 10)
            self.assertEqual(result.returncode, status, result.stdout + result.stderr)
            self.assertIn("the time limit ran out", result.stdout)
