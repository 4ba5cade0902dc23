"""Each program of cases/verdicts/ and cases/unseen/ gets the verdict in its header.

The header is that of cases_test.py. `inconclusive` among the kinds to `expect` accepts that verdict
too, and with `severity: warning` the program's finding is only a warning. It may need `libs`, one
`mpi` library, or `options`.
"""

import re
from functools import partialmethod

from tests.end_to_end.harness import (
    CASES, CLEAN, HANG_SECONDS, INCONCLUSIVE, PATIENCE_SECONDS, header_of, mostly_on_own_mpi)


class Verdicts:
    def check_case(self, source):
        header = header_of(source)
        kinds = header["expect"].split("|")
        if header.get("mpi", self.library.name) != self.library.name:
            self.skipTest(f"it needs {header['mpi']}")
        if source.suffix == ".py":
            command = self.python_command(source, header["ranks"])
        else:
            flags = self.link_flags(header["libs"]) if "libs" in header else []
            command = self.build(source, header["ranks"], ("-g", "-O0", "-pthread", *flags),
                                 instrumented=header["needs"] != "calls")
        verb = "explore" if header["needs"] == "rerun" else "run"
        seconds = HANG_SECONDS if verb == "run" and "deadlock" in kinds else PATIENCE_SECONDS
        only_warns = header.get("severity") == "warning"
        verdict = self.verdict(verb, "--timeout", seconds, *header.get("options", "").split(),
                               "--", *command, strict=only_warns and kinds != ["clean"])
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


for path in [*(CASES / "verdicts").iterdir(), *(CASES / "unseen").iterdir()]:
    setattr(Verdicts, "test_" + re.sub(r"\W", "_", path.stem),
            partialmethod(Verdicts.check_case, path))
mostly_on_own_mpi(Verdicts)
