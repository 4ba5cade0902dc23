"""Traces of many ranks get their verdicts, with fewer open files than ranks."""

from tests.end_to_end.harness import BUILT, EndToEndTest

RANKS = 304
PATTERNS = ("halo", "halo-with-barriers", "aggregation", "group-atomics", "all-to-all-atomics",
            "fences", "one-epoch", "regions", "requests", "columns")


class LargeJobs(EndToEndTest):
    def setUp(self):
        super().setUp()
        limited = self.folder / "limited"
        limited.write_text(f'#!/bin/sh\nulimit -n 128\nexec "{self.binary}" "$@"\n')
        limited.chmod(0o755)
        self.binary = limited

    def check(self, pattern, *race):
        trace = "-".join([pattern, *race])
        written = self.execute(BUILT / "bench/generate", trace, pattern, RANKS, 80 * RANKS, *race)
        self.assertEqual(written.returncode, 0, written.stderr)
        return self.verdict("check", trace)

    def test_each_pattern_is_clean_and_its_planted_race_is_found(self):
        for pattern in PATTERNS:
            with self.subTest(pattern):
                self.assert_clean(self.check(pattern))
                racy = self.check(pattern, "race")
                self.assertEqual({finding["kind"] for finding in racy.findings}, {"rma-race"})
                self.assert_witnesses_replay(racy)
