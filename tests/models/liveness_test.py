"""Protocols that run for ever, and `--fair`."""

from tests.models.model_case import ModelTest

LOCK = """
ranks 2
window word: int = 0 on rank 0
each rank { lock_all; loop { await cas(word, 0, 1) == 0; swap(word, 0) } }
"""
STUCK = """
ranks 2
window flag: int = 0 on rank 0
each rank { lock_all }
rank 0 { loop { swap(flag, 0); swap(flag, 2) } }
rank 1 { loop { await fetch(flag) == 1 } }
"""
POLITE = """
ranks 2
window wants: int = 0
each rank {
  lock_all
  loop { swap(wants, 1); if fetch(wants @ (1 - me)) == 0 { break }; swap(wants, 0) }
  swap(wants, 0)
  unlock_all
}
"""
SPINS = """
ranks 2
window flag: int = 0 on rank 0
each rank { lock_all }
rank 0 { let r = irecv x from 1; while !test(r) { fetch(flag) }; while fetch(flag) == 0 { } }
rank 1 { send 1 to 0; accumulate flag <- 1; flush_local 0; while fetch(flag @ 0) == 0 { } }
each rank { unlock_all }
"""


class LivenessTest(ModelTest):
    def assert_lasso(self, report, words):
        [finding] = report["findings"]
        self.assertEqual(finding["kind"], "deadlock")
        self.assertIn(words, finding["message"])
        self.assertIn("all that follows can repeat for ever", finding["witness"])
        self.assert_witnesses_replay(report)

    def test_a_lock_that_is_taken_for_ever_is_clean_but_unfair(self):
        report = self.check(self.write(LOCK))
        self.assert_proved(report)
        self.assertIn("not checked: fairness", report["text"])
        self.assert_lasso(self.check(self.write(LOCK), "--fair"), "can starve")

    def test_a_rank_that_no_schedule_helps(self):
        self.assert_lasso(self.check(self.write(STUCK)), "rank 1 can be stuck for ever")

    def test_a_livelock_that_can_be_left(self):
        self.assert_proved(self.check(self.write(POLITE)))
        self.assert_lasso(self.check(self.write(POLITE), "--fair"), "can starve")

    def test_fair_spins_end(self):
        report = self.check(self.write(SPINS), "--fair")
        self.assert_proved(report)
        self.assertNotIn("fairness", report["text"])

    def test_a_claim_that_the_end_leaves_open(self):
        model = self.write("ranks 1\nglobal x: int = 0\nwhenever x == 1 eventually x == 2\n"
                           "each rank { x = 1; x = choose [2, 3] }")
        [finding] = self.check(model)["findings"]
        self.assertEqual(finding["message"], "`x == 1` has held, but the run ends without `x == 2`")

    def test_without_states_nothing_is_proved(self):
        self.assertEqual(self.check(self.write(LOCK), "--stateless")["verdict"], "inconclusive")
