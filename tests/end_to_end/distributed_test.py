"""`check --distributed` reports as one process does, or else gives an error."""

import json
import os
import signal
import subprocess
import time

from tests.end_to_end.harness import (BAD_INPUT, BUILT, CASES, CLEAN, FINDINGS, PATIENCE_SECONDS,
                                      WORKLOADS, EndToEndTest, header_of, under_each_library)
from tools.mpi_library import MPICH, OPEN_MPI


@under_each_library
class Distributed:
    def generate(self, pattern, ranks, events, *race):
        trace = "-".join([pattern, *race])
        written = self.execute(BUILT / "bench/generate", trace, pattern, ranks, events, *race)
        self.assertEqual(written.returncode, 0, written.stderr)
        return trace

    def test_generated_traces(self):
        for pattern in "one-epoch", "aggregation", "regions":
            with self.subTest(pattern):
                for race, status in ((), CLEAN), (("race",), FINDINGS):
                    trace = self.generate(pattern, 20, 40_000, *race)
                    self.assert_same_when_distributed(self.library.launcher(3), trace, status)

    def test_recorded_races_in_memory_and_files_and_under_other_schedules(self):
        for name in "aggregate-reuse", "file-views", "lock-order-luck":
            with self.subTest(name):
                case = CASES / f"{name}.bad.c"
                self.record(self.build(case, header_of(case)["ranks"]), racy=True)
                self.assert_same_when_distributed(self.library.launcher(4), "trace", FINDINGS)

    def test_one_process(self):
        self.record([*self.build(WORKLOADS / "storm.c", 2), "3", "race"])
        self.assert_same_when_distributed(self.library.launcher(1), "trace", FINDINGS)

    def check_command(self, trace):
        return self.distributed_check("--json", "report.json", trace)

    def assert_no_verdict(self, status, output):
        self.assertNotEqual(status, CLEAN, output)
        self.assertNotIn("clean", output.replace("cleanup", ""))
        self.assertFalse((self.folder / "report.json").exists())

    def test_a_missing_trace_is_named_once(self):
        result = self.execute(*self.library.launcher(3), *self.check_command("nowhere"))
        self.assertEqual(result.returncode, BAD_INPUT)
        self.assertEqual(result.stderr.count("cannot read nowhere"), 1, result.stderr)

    def check_with_one_apart(self, trace, other):
        result = self.execute(*self.library.launcher(2), *self.check_command(trace), ":", "-n", 1,
                              *self.check_command(other))
        self.assertEqual(result.returncode, BAD_INPUT, result.stderr)
        self.assert_no_verdict(result.returncode, result.stdout)
        return result.stderr

    def test_a_process_that_cannot_read_the_trace(self):
        errors = self.check_with_one_apart(self.generate("fences", 4, 1000), "nowhere")
        self.assertIn("process 2: cannot read nowhere", errors)

    def test_a_process_that_reads_another_trace(self):
        errors = self.check_with_one_apart(self.generate("fences", 4, 1000),
                                           self.generate("halo", 4, 1000))
        self.assertIn("differs from host to host", errors)

    def test_a_process_is_killed(self):
        trace = self.generate("fences", 4, 1000)
        # The last process reads a pipe, and so is still at work when it is killed.
        os.mkfifo(self.folder / "pipe")
        last = ["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *self.check_command("pipe")]
        command = [*self.library.launcher(2), *self.check_command(trace), ":", "-n", "1", *last]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as job:
            with open(self.folder / "pipe", "w"):
                time.sleep(1)
                os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
                output = job.communicate(timeout=PATIENCE_SECONDS)[0]
        self.assert_no_verdict(job.returncode, output)

    def test_another_launchers_library_is_refused(self):
        other, file = ((OPEN_MPI, "libmpi.so.40") if self.library == MPICH
                       else (MPICH, "libmpich.so.12"))
        if not other.installed:
            self.skipTest(f"{other.name} is not installed")
        result = self.execute(*self.library.launcher(2), *self.check_command("nowhere"),
                              "--library", file)
        self.assert_no_verdict(result.returncode, result.stdout)
        self.assertIn("--library", result.stderr)


class Plain(EndToEndTest):
    def test_loads_no_mpi(self):
        self.execute(BUILT / "bench/generate", "trace", "fences", 4, 1000)
        self.environment["LD_DEBUG"] = "files"
        result = self.rmacheck("check", "--json", "report.json", "trace")
        self.assertEqual(json.loads((self.folder / "report.json").read_text())["verdict"], "clean")
        self.assertIn("libtbb", result.stderr)
        self.assertNotIn("libmpi", result.stderr)
