"""Buffers against the variables that hold them, by each compiler's debug information."""

from tests.end_to_end.harness import OwnMpiTest
from tests.end_to_end.scenarios import Scenarios

KINDS = {
    "out-of-bounds": ("local", "static_array", "of_caller", "two_scopes", "strided"),
    "type-mismatch": ("doubles", "sizes", "members", "habits"),
}


class Variables(Scenarios, OwnMpiTest):
    def check_all(self, *flags, clang=False):
        self.build_scenarios("variables.c", *flags, clang=clang)
        for kind, scenarios in KINDS.items():
            for scenario in scenarios:
                with self.subTest(scenario):
                    self.check_scenario(scenario, kind)
        self.check_scenario("sign", "type-mismatch", "warning")

    def test_gcc(self):
        self.check_all("-O0")

    def test_gcc_optimised(self):
        self.check_all("-O2")

    def test_clang(self):
        self.check_all("-O0", clang=True)

    def test_clang_optimised(self):
        self.check_all("-O2", clang=True)

    def test_fortran(self):
        self.build_scenarios("variables.f90", "-O1")
        self.check_scenario("too_many", "out-of-bounds")
        self.check_scenario("precision", "type-mismatch")
