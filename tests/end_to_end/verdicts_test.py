"""Each program of cases/verdicts/ gets the verdict in its header under default settings.

The header is that of cases_test.py. `inconclusive` among the kinds to `expect` accepts that verdict
too, and with `severity: warning` the program's finding is only a warning.
"""

import re
from functools import partialmethod

from tests.end_to_end.harness import (
    CASES, CLEAN, HANG_SECONDS, INCONCLUSIVE, PATIENCE_SECONDS, header_of, mostly_on_own_mpi)


class Verdicts:
    def check_case(self, source):
        header = header_of(source)
        kinds = header["expect"].split("|")
        command = self.build(source, header["ranks"], instrumented=header["needs"] != "calls")
        verb = "explore" if header["needs"] == "rerun" else "run"
        seconds = HANG_SECONDS if verb == "run" and "deadlock" in kinds else PATIENCE_SECONDS
        only_warns = header.get("severity") == "warning"
        verdict = self.verdict(verb, "--timeout", seconds, "--", *command,
                               strict=only_warns and kinds != ["clean"])
        if only_warns:
            self.assertEqual({each["severity"] for each in verdict.findings}, {"warning"},
                             verdict.output)
        if kinds == ["clean"] and only_warns:
            self.assertEqual(verdict.status, CLEAN, verdict.output)
        elif kinds == ["clean"]:
            self.assert_clean(verdict)
        elif "inconclusive" in kinds and verdict.status == INCONCLUSIVE:
            self.assert_inconclusive(verdict, f"a possible {kinds[0]}", "rmacheck cc")
        else:
            self.assert_found(verdict, kinds, source)
        self.assert_witnesses_replay(verdict)


for path in sorted((CASES / "verdicts").iterdir()):
    setattr(Verdicts, "test_" + re.sub(r"\W", "_", path.stem),
            partialmethod(Verdicts.check_case, path))
mostly_on_own_mpi(Verdicts)
