"""Illegal calls, failed calls, and ranks that disagree in a collective."""

import re

from tests.end_to_end.harness import (
    FINDINGS, HANG_SECONDS, PROGRAMS, ROOT, on_own_mpi, under_each_library)

SOURCE = PROGRAMS / "illegal_calls.c"


def marks_of(scenario):
    """The kind and the words that each marked line of the scenario's function asks for."""
    marks, function = {}, None
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if start := re.match(r"static void (\w+)\(", line):
            function = start[1]
        if function == scenario and (mark := re.search(r"//> ([\w-]+): ?(.*)", line)):
            marks[number] = mark.groups()
    return marks


@on_own_mpi
@under_each_library
class Calls:
    def setUp(self):
        super().setUp()
        self.command = self.build(SOURCE, 2, ("-g", "-w", "-I", ROOT / "recorder/instrument/files"))

    def assert_marks_found(self, scenario):
        # Open MPI hangs when ranks disagree on a size.
        verdict = self.run_job([*self.command, scenario], HANG_SECONDS)
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        said = {}
        for finding in verdict.findings:
            if finding["kind"] != "assertion":
                for place in finding["locations"]:
                    said.setdefault(place["line"], []).append(finding)
        marks = marks_of(scenario)
        self.assertEqual(sorted(said), sorted(marks), verdict.output)
        for line, (kind, words) in marks.items():
            self.assertTrue(
                any((each["kind"], each["severity"]) == (kind, "error") and words in each["message"]
                    for each in said[line]), f"line {line}\n{verdict.output}")
        self.assertNotIn("calls were legal", verdict.output)
        return verdict

    def test_errors_that_return_are_reported_unless_expected(self):
        self.assert_witnesses_replay(self.assert_marks_found("returned"))
        self.assert_clean(self.run_job([*self.command, "expected"]))

    def test_calls_that_the_library_does_not_survive(self):
        for scenario in "aborted", "early", "late":
            with self.subTest(scenario):
                self.assert_marks_found(scenario)
        self.assert_clean(self.run_job([*self.command, "aborted"],
                                       options=("--expect-abort", "aborted")))

    def test_calls_that_the_library_carries_out(self):
        for scenario in "disagreeing", "local":
            with self.subTest(scenario):
                self.assert_marks_found(scenario)

    def test_look_alikes_are_clean_and_a_failed_open_is_named(self):
        verdict = self.run_job([*self.command, "legal"])
        self.assert_clean(verdict)
        self.assertRegex("\n".join(verdict.report["unchecked"]),
                         r"MPI_File_open of /\S+/absent, which failed: .*(not exist|no such file)")
