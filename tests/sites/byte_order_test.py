"""A trace from a big-endian machine has the findings of the same run on this one."""

from tests.end_to_end.harness import BUILT, ROOT, EndToEndTest

FIXTURE = ROOT / "tests/traces/fixtures/version1-s390x"
# The lines of rank 2's Put and of the Get of its word. See write_trace.cc.
THE_RACE = [("rma-race", [12, 32])]


def races_of(verdict):
    return [(finding["kind"], sorted(place["line"] for place in finding["locations"]
                                     if place["role"] == "side"))
            for finding in verdict.findings]


class ByteOrder(EndToEndTest):
    def test_fixture_and_a_native_trace_agree(self):
        self.assertEqual(self.execute(BUILT / "tests/sites/write_trace", ".").returncode, 0)
        for trace in self.folder, FIXTURE:
            verdict = self.verdict("check", trace)
            self.assertEqual(races_of(verdict), THE_RACE, verdict.output)
            self.assert_witnesses_replay(verdict)

    def test_findings_turn_on_the_byte_order(self):
        text = self.rmacheck("dump", FIXTURE).stdout
        (self.folder / "kept.rmt").write_text(text)
        (self.folder / "lost.rmt").write_text(text.replace("byte_order big\n", ""))
        self.assertEqual(races_of(self.verdict("check", "kept.rmt")), THE_RACE)
        self.assertNotEqual(races_of(self.verdict("check", "lost.rmt")), THE_RACE)
