"""What ranks do to files without MPI, from C, C++ and Fortran."""

from functools import partialmethod

from tests.end_to_end.harness import mostly_on_own_mpi
from tests.end_to_end.scenarios import Scenarios

SCENARIOS = {
    "plain_files.c": (
        "appends", "appending_streams", "vectors", "duplicate", "two_names",
        "one_name_in_two_folders", "ranges", "whole_file", "lock_dropped_by_another_close",
        "stream_outlives_lock", "lock_file", "published_by_rename", "unlinked", "stale_buffer",
        "taken_by_unlink", "in_thread", "after_finalize"),
    "plain_streams.cc": ("truncated", "unflushed", "beside", "removed"),
    "plain_units.f90": ("records", "turns", "unflushed"),
}


class PlainFiles(Scenarios):
    def build_c(self):
        self.build_scenarios("plain_files.c", "-pthread", instrumented=False)

    def check(self, source, scenario):
        self.build_scenarios(source, "-pthread", instrumented=False)
        self.check_scenario(scenario, "file-race")

    def test_fortified_calls(self):
        self.build_scenarios("plain_files.c", "-O2", "-D_FORTIFY_SOURCE=2",
                             "-D_FILE_OFFSET_BITS=64", "-pthread", instrumented=False)
        for scenario in "appending_streams", "ranges", "published_by_rename":
            with self.subTest(scenario):
                self.check_scenario(scenario, "file-race")

    def test_a_model_is_chosen_when_a_trace_is_checked(self):
        self.build_c()
        trace = self.record([*self.command, "synced", "bad"])
        found = {model: len(self.verdict("check", "--file-model", model, trace).findings)
                 for model in ("posix", "commit", "session", "mpi")}
        self.assertEqual(found, {"posix": 0, "commit": 0, "session": 1, "mpi": 1})

    def test_the_model_of_mpi_wants_a_sync_on_both_sides(self):
        self.build_c()
        self.check_scenario("synced", "file-race", options=("--file-model", "mpi"))

    def test_waiting_for_a_file_is_explored(self):
        self.build_c()
        for scenario in "published_by_rename", "lock_file":
            with self.subTest(scenario):
                self.assert_explored(self.explore([*self.command, scenario]))


for source, scenarios in SCENARIOS.items():
    for scenario in scenarios:
        setattr(PlainFiles, f"test_{scenario}_in_{source.split('.')[1]}",
                partialmethod(PlainFiles.check, source, scenario))
mostly_on_own_mpi(PlainFiles)
