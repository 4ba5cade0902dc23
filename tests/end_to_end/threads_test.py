"""Thread order counts in both directions: each way to synchronise, used and then left out."""

from tests.end_to_end.harness import INCONCLUSIVE, MPICH, EndToEndTest, under_each_library
from tests.end_to_end.scenarios import Scenarios

OPENMP = ("barrier", "regions", "single", "critical", "locks", "ordered", "sections", "tasks",
          "dependences", "groups", "undeferred", "task_loop", "growing_heap",
          "section_variables")
THREADS = ("mutex", "readers", "atomics", "semaphore", "future", "condition", "barrier")


class Order(Scenarios, EndToEndTest):
    # The order comes from the compiler's side, so the library that starts faster will do.
    library = MPICH if MPICH.installed else EndToEndTest.library

    def check_all(self, scenarios, source, *flags, clang=False):
        self.build_scenarios(source, *flags, clang=clang)
        for scenario in scenarios:
            with self.subTest(scenario):
                self.check_scenario(scenario, "buffer-race")

    def test_libgomp(self):
        self.check_all(OPENMP, "openmp.c", "-O2", "-fopenmp")

    def test_libomp(self):
        self.check_all(OPENMP, "openmp.c", "-O2", "-fopenmp", clang=True)

    def test_threads_with_gcc(self):
        self.check_all(THREADS, "threads.cc", "-O0", "-std=c++17", "-pthread")

    def test_threads_with_clang(self):
        self.check_all(THREADS, "threads.cc", "-O1", "-std=c++17", "-pthread", clang=True)


@under_each_library
class ConcurrentCalls(Scenarios):
    def test_instrumented(self):
        self.build_scenarios("threads.cc", "-O0", "-std=c++17", "-pthread")
        self.check_scenario("concurrent_calls", "rma-race")

    def test_unmodified(self):
        self.build_scenarios("threads.cc", "-std=c++17", "-pthread", instrumented=False)
        verdict = self.check_scenario("concurrent_calls", "rma-race")
        self.assertIn("other orders in which threads might take", verdict.output)
        self.assertEqual({place.get("thread") for place in verdict.findings[0]["locations"]},
                         {None, 0})

    def test_unmodified_threads_are_ordered_only_by_what_was_seen(self):
        self.build_scenarios("threads.cc", "-std=c++17", "-pthread", instrumented=False)
        self.assert_clean(self.run_job([*self.command, "calls_in_turn"]))
        verdict = self.run_job([*self.command, "calls_in_turn", "bad"])
        self.assertEqual((verdict.status, verdict.findings), (INCONCLUSIVE, []))
        self.assertIn("an order between a rank's threads", verdict.output)
