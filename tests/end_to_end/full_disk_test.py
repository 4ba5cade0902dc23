"""Recording onto a real file system that has too little room, or turns read-only."""

import subprocess
import unittest

from tests.end_to_end.harness import (BAD_INPUT, CASES, CLEAN, FINDINGS, INCONCLUSIVE, WORKLOADS,
                                      Verdict, under_each_library)

PRIVATE_MOUNTS = ("unshare", "--map-root-user", "--mount")
CAN_MOUNT = subprocess.run([*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/tmp"],
                           capture_output=True).returncode == 0


@under_each_library
@unittest.skipUnless(CAN_MOUNT, "this system has no private mounts")
class SmallDisk:
    def setUp(self):
        super().setUp()
        (self.folder / "disk").mkdir()
        self.job = [*self.build(WORKLOADS / "table.c", 2), "20000"]

    def with_disk(self, options, *command):
        return self.execute(*PRIVATE_MOUNTS, "sh", "-ec",
                            f'mount -t tmpfs -o {options} none disk; exec "$@"', "-", *command)

    def on_disk(self, options, *command, before="true"):
        """The job leaves word if it succeeds."""
        (self.folder / "succeeded").unlink(missing_ok=True)
        result = self.with_disk(options, self.binary, *command, "--", "sh", "-ec",
                                f'{before}; "$@"; touch succeeded', "-", *self.job)
        return Verdict(result.returncode, result.stdout + result.stderr, None)

    def assert_unharmed(self, verdict, reason):
        self.assertTrue((self.folder / "succeeded").exists(), verdict.output)
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn(reason, verdict.output)

    def test_room_enough(self):
        self.assertEqual(self.on_disk("size=64m", "run", "-o", "disk/out").status, CLEAN)

    def test_disk_fills_at_the_start_or_later(self):
        for verb in "run", "record":
            for size in "8k", "400k":
                with self.subTest(verb=verb, size=size):
                    self.assert_unharmed(self.on_disk(f"size={size}", verb, "-o", "disk/out"),
                                         "No space left on device")

    def test_race_that_was_recorded_before_the_disk_filled_is_reported(self):
        self.job = self.build(CASES / "strided-puts.bad.c", 3)
        verdict = self.on_disk("size=8m", "run", "-o", "disk/out",
                               before='"$@" || true; cp /dev/zero disk || true; exit')
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assertRegex(verdict.output, "(?s)strided-puts.bad.c:23.*No space left on device")

    def test_search_ends_with_a_report(self):
        self.job = self.build(CASES / "strided-puts.ok.c", 3)
        verdict = self.on_disk("size=8m", "explore", "-o", "disk/out",
                               before='"$@"; cp /dev/zero disk || true; touch succeeded; exit')
        self.assert_unharmed(verdict, "No space left on device")

    def test_once_for_each_rank(self):
        result = self.with_disk("size=400k", *self.job[:3], self.binary, "record", "-o", "disk/out",
                                "--", *self.job[3:])
        self.assertEqual(result.returncode, INCONCLUSIVE, result.stderr)
        self.assertIn("No space left on device", result.stderr)

    def test_disk_turns_read_only(self):
        self.assert_unharmed(self.on_disk("size=64m", "run", "-o", "disk/out",
                                          before="mount --bind -o remount,ro disk"),
                             "Read-only file system")

    def test_disk_that_is_read_only_already_is_refused_before_the_job_starts(self):
        verdict = self.on_disk("ro", "run", "-o", "disk/out")
        self.assertEqual(verdict.status, BAD_INPUT, verdict.output)
        self.assertFalse((self.folder / "succeeded").exists())
