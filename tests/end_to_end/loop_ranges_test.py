"""The pass for GCC records the very bytes that a call at each access does, and frees the loop."""

import re
from collections import defaultdict

from tests.end_to_end.harness import WORKLOADS, EndToEndTest
from tests.end_to_end.scenarios import SOURCES

BOUNDS = (0, 1, 2, 7, 10, 11, 33)
# A compiler that cannot load the pass, as another version of GCC cannot.
WITHOUT_PLUGINS = """#!/bin/sh
case "$*" in *-fplugin*) exit 1 ;; esac
exec {compiler} "$@"
"""


def bytes_by_line(dump):
    """The bytes of rank 0's window that each line loads or stores, between each two calls."""
    touched = defaultdict(set)
    calls = base = 0
    for op, rest, line in re.findall(r"^0: (\w+)(.*?)(?:# \S+:(\d+))?$", dump, re.MULTILINE):
        field = {name: int(value, 0)
                 for name, value in re.findall(r"(addr|size|repeats|stride)=(\w+)", rest)}
        base = field["addr"] if op == "win_create" else base
        calls += op == "barrier"
        for run in range(field.get("repeats", 0) + 1) if op in ("load", "store") else ():
            first = field["addr"] - base + run * field.get("stride", 0)
            touched[calls, op, line].update(range(first, first + field["size"]))
    return dict(touched)


class LoopRanges(EndToEndTest):
    def compile(self, *arguments, plugins=True):
        compiler = f"mpicc.{self.library.name}"
        if not plugins:
            (self.folder / "old-cc").write_text(WITHOUT_PLUGINS.format(compiler=compiler))
            (self.folder / "old-cc").chmod(0o755)
        built = self.rmacheck("cc", compiler if plugins else "./old-cc", *arguments)
        self.assertEqual(built.returncode, 0, built.stderr)
        return built

    def observe(self, level, plugins):
        self.compile(level, "-fchecking", SOURCES / "loops.c", "-lm", "-o", "app", plugins=plugins)
        hoisted = "__rmacheck_loop_" in self.compile(
            level, "-S", "-o", "-", SOURCES / "loops.c", plugins=plugins).stdout
        self.assertEqual(hoisted, plugins)
        run = self.rmacheck("record", "-o", "trace", "--", *self.library.launcher(2), "./app",
                            *BOUNDS)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout, bytes_by_line(self.rmacheck("dump", "trace").stdout)

    def test_it_records_and_computes_the_same(self):
        for level in "-O1", "-O2", "-O3":
            with self.subTest(level):
                output, touched = self.observe(level, plugins=True)
                expected_output, expected = self.observe(level, plugins=False)
                self.assertEqual(output, expected_output)
                self.assertGreater(len(expected), 100)
                self.assertEqual([key for key in touched | expected
                                  if touched.get(key) != expected.get(key)], [])

    def test_a_stencil_stays_vectorised(self):
        notes = self.compile("-O2", "-fopt-info-vec", "-c", WORKLOADS / "halo.c").stderr
        self.assertRegex(notes, r"halo.c:11:\d+: optimized: loop vectorized")
