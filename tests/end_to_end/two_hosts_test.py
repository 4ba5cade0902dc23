"""Recording and checking across two hosts whose clocks disagree."""

import re
import shutil

from tests.end_to_end.harness import (BAD_INPUT, CLEAN, FINDINGS, INCONCLUSIVE, PROGRAMS, WORKLOADS,
                                      under_each_library)
from tests.end_to_end.hosts import TwoHosts

AN_HOUR = 3_600_000


@under_each_library
class TwoHostsTest:
    def build_workload(self, name):
        source = WORKLOADS / f"{name}.c"
        self.build(source, 2, ("-g", "-O2", "-rdynamic", str(PROGRAMS / "skewed_host.c")))
        return source

    def skew_in_seconds(self, trace):
        dump = self.rmacheck("dump", trace).stdout
        first, second = (int(re.search(rf"^{rank}:? +init\b.* returned=(\d+)", dump, re.M)[1])
                         for rank in (0, 1))
        return round((second - first) / 1e9)

    def test_verdicts_hold_whichever_clock_is_ahead(self):
        hosts = TwoHosts(self)
        for name, size in ("table", "300"), ("aggregate", "20"):
            source = self.build_workload(name)
            for skew in AN_HOUR, -AN_HOUR, 3:
                with self.subTest(name, skew=skew):
                    hosts.skew(skew)
                    self.assert_clean(self.run_job([*hosts.launcher(2), "./app", size]))
                    self.assertAlmostEqual(self.skew_in_seconds("rmacheck.out/trace"), skew / 1000,
                                           delta=5)
                    self.assert_found(self.run_job([*hosts.launcher(2), "./app", size, "race"]),
                                      ["rma-race"], source)

    def record_on_local_disks(self, hosts, *arguments):
        for folder in "local/trace", "disk/trace":
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        hosts.skew(-AN_HOUR)
        result = self.rmacheck("record", "-o", "local/trace", "--", *hosts.launcher(2), "./app",
                               *arguments)
        self.assertEqual(result.returncode, INCONCLUSIVE, result.stdout + result.stderr)
        self.assertIn("rmacheck merge", result.stderr)

    def merge(self, status, *folders):
        result = self.rmacheck("merge", "-o", "trace", *(folders or ("local/trace", "disk/trace")))
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def check_local_disks(self, hosts):
        source = self.build_workload("aggregate")
        for race, status in ((), CLEAN), (("race",), FINDINGS):
            self.record_on_local_disks(hosts, "20", *race)
            self.merge(CLEAN)
            self.assert_same_when_distributed(hosts.launcher(3), "trace", status)
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], source)

    def test_local_disks_are_merged_and_checked_on_both_hosts(self):
        self.check_local_disks(TwoHosts(self))

    def test_likewise_without_namespaces(self):
        self.check_local_disks(TwoHosts(self, namespaces=False))

    def test_parts_that_are_no_whole_run_are_never_clean(self):
        hosts = TwoHosts(self)
        self.build_workload("aggregate")
        self.record_on_local_disks(hosts, "2")
        self.assertIn("rank-1.rmb", self.merge(INCONCLUSIVE, "local/trace"))
        self.assertEqual(self.verdict("check", "trace").status, INCONCLUSIVE)
        self.assertIn("manifest.rmb", self.merge(INCONCLUSIVE, "disk/trace"))
        self.assertIn("is there too", self.merge(BAD_INPUT, "local/trace", "local/trace"))
        self.assertIn("would replace", self.merge(BAD_INPUT, "trace", "disk/trace"))
        self.assertTrue((self.folder / "trace/rank-1.rmb").exists())
        # The second host still has the first run's file.
        self.rmacheck("record", "-o", "local/trace", "--", *hosts.launcher(2), "./app", "2")
        self.assertIn("an earlier run", self.merge(BAD_INPUT))

    def test_ranks_that_record_themselves_on_local_disks_are_merged(self):
        hosts = TwoHosts(self)
        if not hosts.first:
            self.skipTest("namespaces are refused")
        source = self.build_workload("aggregate")
        self.execute(*hosts.launcher(2), self.binary, "record", "-o", "local/trace", "--", "./app",
                     "20", "race")
        self.rmacheck("merge", "-o", "trace", "local/trace", "disk/trace")
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], source)
