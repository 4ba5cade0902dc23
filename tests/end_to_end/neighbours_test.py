"""The recorder beside other preloaded and linked libraries, and over a renamed MPI."""

import re
import unittest
from pathlib import Path

from tests.end_to_end.harness import (CASES, SITE_PROGRAMS, EndToEndTest, header_of,
                                      under_each_library)
from tests.end_to_end.renamed_mpich import RenamedMpich
from tools.mpi_library import MPICH

PROFILER = SITE_PROGRAMS / "io_profiler.c"
WRITER = CASES / "file-views.bad.c"
JEMALLOC = "libjemalloc.so.2"
# Each process that jemalloc serves then says so as it exits.
STATISTICS = "stats_print:true,stats_print_opts:gmdablxe"


@under_each_library
class Neighbours:
    def check_profiled(self, command):
        verdict = self.run_job(command)
        self.assert_found(verdict, ["file-race"], WRITER)
        self.assertEqual(verdict.output.count("the profiler saw 1 write\n"), 2, verdict.output)
        dump = self.rmacheck("dump", "rmacheck.out/trace").stdout
        for call in "file_open", "file_write_at_all", "file_close":
            self.assertEqual(len(re.findall(rf"^1:? +{call}\b", dump, re.M)), 1, dump)

    def test_preloaded_profiler(self):
        command = self.build(WRITER, 2)
        self.environment["LD_PRELOAD"] = str(self.build_library(PROFILER))
        self.check_profiled(command)

    def test_profiler_that_a_wrapper_puts_in_place_of_the_recorder(self):
        *launcher, program = self.build(WRITER, 2)
        wrapper = self.folder / "profile"
        wrapper.write_text(f'#!/bin/sh\nLD_PRELOAD={self.build_library(PROFILER)} exec "$@"\n')
        wrapper.chmod(0o755)
        self.check_profiled([*launcher, wrapper, program])

    def test_linked_profiler(self):
        self.check_profiled(self.build(WRITER, 2, ("-g", str(self.build_library(PROFILER)))))

    def test_profiler_inside_the_program(self):
        self.check_profiled(self.build(WRITER, 2, ("-g", str(PROFILER))))

    def check_heap_cases(self, flags):
        for name in "freed-before-first-use", "window-memory-freed-before-window":
            bad = CASES / f"{name}.bad.c"
            header = header_of(bad)
            ranks = int(header["ranks"])
            self.assert_clean(self.run_job(self.build(CASES / f"{name}.ok.c", ranks, flags)))
            verdict = self.run_job(self.build(bad, ranks, flags))
            self.assert_found(verdict, header["expect"].split("|"), bad)
            self.assertGreaterEqual(verdict.output.count("Begin jemalloc statistics"), ranks)

    def test_preloaded_jemalloc(self):
        self.environment |= {"LD_PRELOAD": JEMALLOC, "MALLOC_CONF": STATISTICS}
        self.check_heap_cases(("-g",))

    def test_linked_jemalloc(self):
        self.environment["MALLOC_CONF"] = STATISTICS
        self.check_heap_cases(("-g", "-Wl,--no-as-needed", f"-l:{JEMALLOC}"))


@unittest.skipUnless(MPICH.installed, "mpich is not installed")
class RenamedLibrary(EndToEndTest):
    library = MPICH

    def test_is_recorded_and_no_second_library_is_loaded(self):
        source = CASES / "strided-puts.bad.c"
        self.library = RenamedMpich(self.folder)
        self.environment |= {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"}
        self.assert_found(self.run_job(self.build(source, 3)), ["rma-race"], source)
        loaded = {Path(name).name for log in self.folder.glob("loaded.*")
                  for name in re.findall(r"calling init: (\S+)", log.read_text())}
        self.assertEqual({name for name in loaded if name.startswith("libmpi")},
                         {RenamedMpich.SONAME})
