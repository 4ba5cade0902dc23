"""The library's small protocols: each is proved, and its twin is found out."""

from pathlib import Path

from tests.models.model_case import ModelTest, label

TWINS = {
    "mcs_lock": "deadlock",
    "reader_writer_lock": "rma-race",
    "work_stealing_queue": "assertion",
    "notified_ring_buffer": "rma-race",
    "hazard_pointers": "use-after-free",
    "two_phase_write": "corruption",
    "lock_free_queue": "assertion",
    "seqlock_bucket": "assertion",
    "cohort_lock": "deadlock",
    "ordered_ring": "rma-race",
}
CONSEQUENCES = {"ordered_ring": {"assertion"}}


def path_of(name):
    return Path("models/library") / (name + ".rma")


class ProtocolsTest(ModelTest):
    def test_fixed_models_are_proved(self):
        for name in TWINS:
            # Three nodes have millions of states.
            for size in (2,) if name == "cohort_lock" else (2, 3):
                with self.subTest(name, N=size):
                    self.assert_proved(self.check(path_of(name), "-D", f"N={size}"))

    def test_a_sweep_can_start_at_one(self):
        for name in TWINS:
            with self.subTest(name):
                self.assertEqual(self.check(path_of(name), "-D", "N=1")["verdict"], "clean")

    def test_twins_have_their_finding(self):
        for name, kind in TWINS.items():
            for size in (2, 3):
                with self.subTest(name, N=size):
                    report = self.check(path_of(name), "-D", f"N={size}", "-D", "BUG=1")
                    self.assertEqual({label(each) for each in report["findings"]},
                                     {kind} | CONSEQUENCES.get(name, set()))
                    self.assert_witnesses_replay(report)
