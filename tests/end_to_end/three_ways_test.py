"""A fault gets the same finding in a model, in a recorded run and in an explored program.

Each entry of cases/three_ways/ is a program NAME.c and its model NAME.rma, both correct until a
switch puts the fault in. The program's header gives the `ranks` and the kind of the one error to
`expect`. `// <- LABEL` marks the calls at fault, with the same labels in both files. These
expectations are model-labelled.
"""

import re
from functools import partialmethod
from pathlib import Path

from tests.end_to_end.harness import (
    CASES, FINDINGS, HANG_SECONDS, MPICH, PATIENCE_SECONDS, EndToEndTest, header_of)


def labels_of(source):
    return {(source.name, number): mark[1]
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if (mark := re.search(r"// <- (\w+)$", line))}


def summary(finding, labels):
    """A call at fault on a line without a label stands as its place."""
    sides = {(Path(place["file"]).name, place["line"]) for place in finding["locations"]
             if place["role"] == "side"}
    return finding["kind"], finding["severity"], {labels.get(side, side) for side in sides}


class ThreeWays(EndToEndTest):
    # The rules do not depend on the library, so the one that starts faster will do.
    library = MPICH if MPICH.installed else EndToEndTest.library

    def check_entry(self, program):
        model = program.with_suffix(".rma")
        header = header_of(program)
        labels = labels_of(program) | labels_of(model)
        expected = [(header["expect"], "error", set(labels.values()))]
        correct = self.build(program, header["ranks"])
        faulty = [*correct, "faulty"]
        seconds = HANG_SECONDS if header["expect"] == "deadlock" else PATIENCE_SECONDS

        def assert_fault(verdict):
            self.assertEqual(verdict.status, FINDINGS, verdict.output)
            self.assertEqual([summary(finding, labels) for finding in verdict.findings], expected,
                             verdict.output)

        with self.subTest("check"):
            proof = self.verdict("check", model, "-j", 1)
            self.assert_clean(proof)
            self.assertTrue(proof.report["model"]["exhaustive"], proof.output)
            assert_fault(self.verdict("check", model, "-j", 1, "-D", "FAULTY"))
        with self.subTest("run"):
            self.assert_clean(self.run_job(correct))
            assert_fault(self.run_job(faulty, seconds))
        with self.subTest("explore"):
            self.assert_explored(self.explore(correct))
            assert_fault(self.explore(faulty))


for path in sorted((CASES / "three_ways").glob("*.c")):
    setattr(ThreeWays, "test_" + path.stem.replace("-", "_"),
            partialmethod(ThreeWays.check_entry, path))
