"""Builds the programs of programs/instrumented/, and judges their scenarios."""

import re
import tempfile
from pathlib import Path

from tests.end_to_end.harness import FINDINGS, PROGRAMS, ROOT, lines_of

SOURCES = PROGRAMS / "instrumented"
HEADERS = ROOT / "recorder/instrument/files"
# Each library's wrappers take their compilers from variables of their own.
CLANG = {"MPICH_CC": "clang", "MPICH_CXX": "clang++", "OMPI_CC": "clang", "OMPI_CXX": "clang++"}
WRAPPERS = {".c": "mpicc", ".cc": "mpicxx", ".f90": "mpif90"}


def marked_lines(source, scenario):
    """Those marked with the scenario's name or, if there are none, with a star."""
    marks = [(number, set(re.split(r",\s*", found[1].strip())))
             for number, line in enumerate(source.read_text().splitlines(), 1)
             if (found := re.search(r"<- (.*)", line))]
    return ({number for number, names in marks if scenario in names}
            or {number for number, names in marks if "*" in names})


class Scenarios:
    """To be mixed into an EndToEndTest."""

    built = {}

    def build_scenarios(self, name, *flags, clang=False, instrumented=True):
        self.source = SOURCES / name
        key = (self.library, name, flags, clang, instrumented)
        if key not in self.built:
            folder = tempfile.TemporaryDirectory(prefix="rmacheck-built-")
            wrapper = f"{WRAPPERS[self.source.suffix]}.{self.library.name}"
            self.environment |= CLANG if clang else {}
            result = self.execute(*([self.binary, "cc"] if instrumented else []), wrapper, "-g",
                                  *flags, self.source, "-o", Path(folder.name) / "app")
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.built[key] = folder
        self.command = [*self.library.launcher(2), Path(self.built[key].name) / "app"]

    def check_scenario(self, scenario, kind, severity="error", options=()):
        """Returns the verdict of the faulty form."""
        self.assert_clean(self.run_job([*self.command, scenario], options=options))
        verdict = self.run_job([*self.command, scenario, "bad"], options=options)
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        found = {(each["kind"], each["severity"]) for each in verdict.findings}
        self.assertEqual(found, {(kind, severity)}, verdict.output)
        named = {line for finding in verdict.findings for file, line in lines_of(finding)
                 if Path(file).name == self.source.name}
        marked = marked_lines(self.source, scenario)
        self.assertTrue(marked and marked <= named, f"expected {marked}\n{verdict.output}")
        self.assert_witnesses_replay(verdict)
        return verdict
