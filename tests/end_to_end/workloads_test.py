"""Larger programs: the benchmarks at small sizes, a real library, and the example."""

from tests.end_to_end.harness import PROGRAMS, ROOT, WORKLOADS, under_each_library

OPTIMISED = ("-g", "-O2")


@under_each_library
class Workloads:
    def check_clean(self, name, size):
        for ranks in 2, 3, 4:
            with self.subTest(ranks=ranks):
                command = self.build(WORKLOADS / f"{name}.c", ranks, OPTIMISED)
                self.assert_clean(self.run_job([*command, size]))

    def check_planted_race(self, name, size):
        source = WORKLOADS / f"{name}.c"
        for ranks in 2, 3:
            with self.subTest(ranks=ranks):
                verdict = self.run_job([*self.build(source, ranks, OPTIMISED), size, "race"])
                self.assert_found(verdict, ["rma-race"], source)
                self.assert_witnesses_replay(verdict)

    def test_storm_is_clean(self):
        self.check_clean("storm", 3)

    def test_table_is_clean(self):
        self.check_clean("table", 50)

    def test_aggregate_is_clean(self):
        self.check_clean("aggregate", 10)

    def test_halo_is_clean(self):
        self.check_clean("halo", 10)

    def test_race_in_storm(self):
        self.check_planted_race("storm", 3)

    def test_race_in_table(self):
        self.check_planted_race("table", 50)

    def test_race_in_aggregate(self):
        self.check_planted_race("aggregate", 10)

    def test_counted_acknowledgements_are_clean_at_any_size(self):
        command = self.build(WORKLOADS / "irregular/dealer.c", 4, OPTIMISED)
        for size in 20, 3000:
            self.assert_clean(self.run_job([*command, size]))

    def test_armci_is_clean(self):
        library = f"armci-{self.library.name}"
        if not self.execute("cc", f"-print-file-name=lib{library}.a").stdout.startswith("/"):
            self.skipTest("libarmci-mpi-dev is not installed")
        flags = ("-g", "-O1", f"-l{library}", "-lm", "-pthread")
        self.assert_clean(self.run_job(self.build(PROGRAMS / "armci_strided.c", 4, flags)))

    def test_demo_finds_the_ownership_race_and_passes_its_fix(self):
        demo = self.execute(ROOT / "examples/demo", self.binary, self.library.name)
        self.assertEqual(demo.returncode, 0, demo.stdout + demo.stderr)
        self.assertIn("[use-after-free]", demo.stdout + demo.stderr)
