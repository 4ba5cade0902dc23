"""MPI 4's partitioned messages, which of Debian's libraries only MPICH has."""

from tests.end_to_end.harness import MPICH, EndToEndTest, OwnMpiTest, add_cases
from tests.end_to_end.scenarios import Scenarios


class Partitions(Scenarios):
    def test_buffers(self):
        self.build_scenarios("partitions.c")
        for scenario in "read_before_arrival", "written_after_ready":
            with self.subTest(scenario):
                self.check_scenario(scenario, "buffer-race")


add_cases(Partitions, EndToEndTest, "", [MPICH])
add_cases(Partitions, OwnMpiTest, "_own", [MPICH])
