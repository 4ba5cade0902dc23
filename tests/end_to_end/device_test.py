"""Buffers that the host cannot read are checked by address, and the report says so."""

from tests.end_to_end.harness import CASES, SITE_PROGRAMS, under_each_library

SOURCE = SITE_PROGRAMS / "on_device.c"
UNREADABLE = "memory that the host cannot read"


@under_each_library
class DeviceMemory:
    def setUp(self):
        super().setUp()
        device = self.build_library(SITE_PROGRAMS / "device.c")
        self.command = self.build(SOURCE, 2, ("-g", str(device)))

    def test_correct_program_is_clean_but_for_its_values(self):
        for options in (), ("--data", "--deep"):
            verdict = self.run_job(self.command, options=options)
            self.assert_clean(verdict)
            self.assertIn(UNREADABLE, "".join(verdict.report["unchecked"]))

    def test_race_is_found(self):
        verdict = self.run_job([*self.command, "race"])
        self.assert_found(verdict, ["rma-race"], SOURCE)
        self.assert_witnesses_replay(verdict)

    def test_lock_whose_values_are_unknown_is_no_false_alarm(self):
        verdict = self.run_job([*self.command, "lock"])
        self.assertEqual(verdict.findings, [], verdict.output)
        self.assertIn(UNREADABLE, "".join(verdict.report["unchecked"]))

    def test_readable_memory_is_not_listed(self):
        verdict = self.run_job(self.build(CASES / "shared-window-sync.ok.c", 2))
        self.assert_clean(verdict)
        self.assertNotIn(UNREADABLE, verdict.output)
