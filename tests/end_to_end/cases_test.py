"""Each program of cases/ gets the verdict in its header, with witnesses and a dump that agree.

NAME.bad.c has one defect and NAME.ok.c has none. The header gives the `ranks`, the kinds to
`expect`, and what finding the defect `needs`. `// <- here` marks the lines that a report must name.
"""

import re
from functools import partialmethod

from tests.end_to_end.harness import (
    CASES, HANG_SECONDS, PATIENCE_SECONDS, header_of, lines_of, mostly_on_own_mpi)


def summary(verdict):
    return verdict.status, [(finding["kind"], finding["severity"], finding["certainty"],
                             finding["count"], lines_of(finding)) for finding in verdict.findings]


class Cases:
    def check_case(self, source, ranks, kinds, instrumented):
        seconds = HANG_SECONDS if "deadlock" in kinds else PATIENCE_SECONDS
        command = self.build(source, ranks, instrumented=instrumented)
        verdict = self.run_job(command, seconds)
        if kinds == ["clean"]:
            self.assert_clean(verdict)
            options = ("--data", "--deep", "--output", "thorough")
            self.assert_clean(self.run_job(command, options=options))
        else:
            self.assert_found(verdict, kinds, source)
        self.assert_witnesses_replay(verdict)

        dump = self.rmacheck("dump", "rmacheck.out/trace")
        self.assertTrue(dump.stdout, dump.stderr)
        (self.folder / "dump.rmt").write_text(dump.stdout)
        from_text = self.verdict("check", "dump.rmt")
        self.assertIsNotNone(from_text.report, from_text.output)
        self.assertEqual(summary(from_text), summary(verdict))

    def explore_case(self, source, ranks, kinds, instrumented):
        verdict = self.explore(self.build(source, ranks, instrumented=instrumented))
        if kinds == ["clean"]:
            self.assert_explored(verdict)
        else:
            self.assert_found(verdict, kinds, source)
        self.assert_witnesses_replay(verdict)


for path in sorted(CASES.glob("*.c")):
    header = header_of(path)
    name = re.sub(r"\W", "_", path.stem)
    arguments = path, int(header["ranks"]), header["expect"].split("|"), header["needs"] != "calls"
    setattr(Cases, "test_exploring_" + name, partialmethod(Cases.explore_case, *arguments))
    if header["needs"] != "rerun":
        setattr(Cases, "test_" + name, partialmethod(Cases.check_case, *arguments))
mostly_on_own_mpi(Cases)
