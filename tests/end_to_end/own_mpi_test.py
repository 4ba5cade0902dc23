"""rmacheck's own MPI: what each rank has to itself, what a seed decides, and `-n`."""

from tests.end_to_end.harness import (
    BAD_INPUT, CASES, FINDINGS, PROGRAMS, WORKLOADS, OwnMpiTest, on_own_mpi)

SOURCE = PROGRAMS / "own_mpi.cc"
SEEDS = range(40)
# The first flags leave the ranks in one process, and the second give each its own.
WAYS = ("-g",), ("-g", "-DWITH_PROCESSES")


@on_own_mpi
class Ranks:
    def output_of(self, command, program, seed=0):
        result = self.execute(*command[:-1], "--seed", seed, command[-1], program)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_each_has_its_own_variables_and_its_own_exit(self):
        for flags in WAYS:
            command = self.build(SOURCE, 4, flags)
            self.assertEqual(sorted(self.output_of(command, "variables").splitlines()),
                             [f"rank {rank} has ended" for rank in range(4)])
            self.assert_clean(self.run_job([*command, "variables"]))
            verdict = self.explore([*command, "variables"])
            self.assert_explored(verdict)
            self.assertEqual(verdict.report["stats"]["executions"], 6)
            self.assertEqual("slower, as it uses getpid" in verdict.output, len(flags) > 1)

    def test_one_seed_gives_one_run_and_sleep_takes_no_time(self):
        for flags in WAYS:
            command = self.build(SOURCE, 3, flags)
            runs = [self.output_of(command, "clock", seed) for seed in range(12)]
            self.assertEqual(runs, [self.output_of(command, "clock", seed) for seed in range(12)])
            self.assertEqual({run.split()[0] for run in runs}, {"1", "2"})
            self.assertEqual({int(float(run.split()[1])) for run in runs}, {1000})

    def test_seeds_vary_what_mpi_leaves_open(self):
        command = self.build(SOURCE, 2)
        for program in "unflushed", "sends", "broadcasts":
            self.assertEqual({self.output_of(command, program, seed) for seed in SEEDS},
                             {"0\n", "1\n"}, program)

    def test_a_loop_that_spins_on_memory_lets_the_others_run(self):
        for flags in WAYS:
            command = self.build(SOURCE, 2, flags)
            self.assertEqual({self.output_of(command, "spins", seed) for seed in (0, 1)}, {""})
        verdict = self.explore([*self.build(SOURCE, 2, instrumented=True), "spins"])
        self.assertTrue(verdict.report["search"]["finished"], verdict.output)

    def test_a_call_that_it_lacks_is_inconclusive(self):
        self.assert_inconclusive(self.run_job([*self.build(SOURCE, 2), "lacking"]),
                                 "own MPI lacks MPI_Open_port")

    def test_a_witness_is_forced_on_the_real_library(self):
        command = self.build(CASES / "claim-double-free.bad.c", 3, instrumented=True)
        [finding] = self.explore(command).findings
        forced = self.run_job([*self.library.launcher(3), "./app"],
                              options=("--schedule", "rmacheck.out/1.rmt"))
        self.assertEqual([each["message"] for each in forced.findings], [finding["message"]])

    def test_conform_is_clean(self):
        self.assert_clean(self.conform("--programs", 600))


class Counts(OwnMpiTest):
    def setUp(self):
        super().setUp()
        self.build(SOURCE, 1)

    def test_a_sweep_names_the_smallest_count_that_fails(self):
        for verb in "run", "explore":
            verdict = self.verdict(verb, "-n", "2..16", "--", "./app", "roster")
            self.assertEqual(verdict.status, FINDINGS, verdict.output)
            self.assertIn("rank 5 accesses memory outside", verdict.findings[0]["message"])
            self.finding_with(verdict, "6 is the smallest")
            self.assert_clean(self.verdict(verb, "-n", "1,3..5", "--", "./app", "roster"))

    def test_what_is_no_count_is_refused(self):
        for count in "0", "x", "4..2", "2..", "2,,3", "-1", "2,", "99999999999":
            result = self.rmacheck("run", "-n", count, "--", "./app", "roster")
            self.assertEqual(result.returncode, BAD_INPUT, count)
            self.assertIn("give a number of ranks", result.stderr)
        for command, cause in ((("mpiexec", "./app"), "either -n or"),
                               (["./none"], "no such program")):
            result = self.rmacheck("run", "-n", 2, "--", *command)
            self.assertEqual(result.returncode, BAD_INPUT, command)
            self.assertIn(cause, result.stderr)

    def test_a_script_may_start_several_jobs(self):
        jobs = 'for n in 2 6; do "$0" -n $n ./app roster; done; true'
        verdict = self.run_job(["sh", "-c", jobs, str(self.launcher(1)[0])])
        self.assertEqual([job["verdict"] for job in verdict.report["jobs"]], ["clean", "findings"])

    def test_a_thousand_ranks_are_recorded_and_checked(self):
        self.record(self.build(WORKLOADS / "wildcards.c", 1024))
        verdict = self.verdict("check", "trace")
        self.assertEqual((verdict.findings, verdict.report["stats"]["ranks"]), ([], 1024))
