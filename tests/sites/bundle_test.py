"""The source bundle on an old system, and for other processors."""

import re
import subprocess
from functools import cache
from pathlib import Path

from tests.end_to_end.harness import BAD_INPUT, CASES, ROOT, EndToEndTest
from tests.sites.byte_order_test import THE_RACE, races_of
from tests.sites.provisions import SCRATCH, build_bundle, bundle, conda_prefix
from tools.mpi_library import MPICH

RACY = CASES / "strided-puts.bad.c"
OLD_TOOLS = "gxx_linux-64=11", "sysroot_linux-64=2.28"


@cache
def old_installation():
    compiler = conda_prefix(*OLD_TOOLS) / "bin/x86_64-conda-linux-gnu-c++"
    return build_bundle(Path(SCRATCH.name, "old system"), conda_prefix("mpich=5") / "bin/mpicxx",
                        MPICH_CXX=str(compiler))


class OldSystem(EndToEndTest):
    library = MPICH

    def setUp(self):
        super().setUp()
        self.prefix = old_installation()
        self.site_binary = self.prefix / "bin/rmacheck"

    def test_needs_no_newer_glibc_and_no_other_library(self):
        files = [self.site_binary, *self.prefix.glob("lib/rmacheck/lib*.so"),
                 self.prefix / "lib/rmacheck/rmacheck-player"]
        self.assertEqual(len(files), 4)
        for file in files:
            needs = self.execute("objdump", "-p", file).stdout
            self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 28)
            self.assertLessEqual(set(re.findall(r"NEEDED +([a-z]+)", needs)),
                                 {"libc", "libm", "libdl", "libpthread", "librt", "ld"})

    def test_records_a_program_that_runs_on_that_glibc(self):
        tools, mpi = conda_prefix(*OLD_TOOLS), conda_prefix("mpich=5")
        glibc = tools / "x86_64-conda-linux-gnu/sysroot/lib64"
        self.environment["MPICH_CC"] = str(tools / "bin/x86_64-conda-linux-gnu-cc")
        built = self.execute(mpi / "bin/mpicc", "-g", RACY, "-o", "app", "-Wl,--disable-new-dtags",
                             f"-Wl,-rpath,{glibc}:{mpi}/lib",
                             f"-Wl,--dynamic-linker={glibc}/ld-linux-x86-64.so.2")
        self.assertEqual(built.returncode, 0, built.stderr)
        self.execute(mpi / "bin/mpiexec", "-n", 3, self.site_binary, "record", "-o", "trace", "--",
                     "./app")
        (self.folder / "app").unlink()
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], RACY)
        self.assertIn(f"module={glibc}/libc", self.rmacheck("dump", "trace").stdout)

    def test_instruments_and_keeps_data(self):
        source = CASES / "fence-store-get.bad.c"
        self.library.build(source, self.folder / "app", "-O2", rmacheck=self.site_binary)
        self.execute(self.site_binary, "record", "--data", "-o", "trace", "--",
                     *self.library.launcher(2), "./app")
        self.assert_found(self.verdict("check", "trace"), ["rma-race"], source)

    def test_player_plays(self):
        verdict = self.conform("--player", self.prefix / "lib/rmacheck/rmacheck-player",
                               "--only", "loops", "--programs", 1)
        self.assertGreater(verdict.report["stats"]["programs"], 0, verdict.output)

    def test_says_what_it_can_and_cannot_do(self):
        self.assertRegex(self.execute(self.site_binary, "doctor").stdout,
                         r"yes +mpicc.mpich(.|\n)*no +mpicc.openmpi: .*source bundle")
        refusal = self.execute(self.site_binary, "check", "trace")
        self.assertEqual(refusal.returncode, BAD_INPUT)
        self.assertIn("only records", refusal.stderr)

    def test_wrapper_without_mpi_is_refused(self):
        result = self.execute(bundle() / "build", "prefix", "g++")
        self.assertEqual(result.returncode, BAD_INPUT)
        self.assertIn("finds no mpi.h", result.stderr)


class OtherProcessors(EndToEndTest):
    def compile(self, *command):
        subprocess.run(command, cwd=self.folder, check=True)

    def test_trace_written_on_s390x(self):
        sources = [bundle() / line.split()[0] for line in (bundle() / "units/command").open()
                   if re.match(r"traces/(binary/|\w+\.cc)", line)]
        self.compile("s390x-linux-gnu-g++", "-std=c++20", "-O1", "-static", "-DFMT_HEADER_ONLY",
                     "-DRMACHECK_WITHOUT_ZSTD", f"-I{ROOT}", f"-I{bundle()}/third_party",
                     ROOT / "tests/sites/write_trace.cc", *sources, "-o", "writer")
        (self.folder / "trace").mkdir()
        self.compile("qemu-s390x", "writer", "trace")
        self.assertIn("byte_order big", self.rmacheck("dump", "trace").stdout)
        self.assertEqual(races_of(self.verdict("check", "trace")), THE_RACE)

    def check_cross_build(self, system, emulator):
        headers = [word for word in self.execute("mpicc.mpich", "-show").stdout.split()
                   if word.startswith("-I")]
        wrapper = self.folder / "mpicxx"
        wrapper.write_text(f'#!/bin/sh\nexec {system}-g++ {" ".join(headers)} "$@"\n')
        wrapper.chmod(0o755)
        prefix = build_bundle(self.folder / "prefix", wrapper)
        run = [emulator, "-L", f"/usr/{system}"]
        self.assertIn("rmacheck", self.execute(*run, prefix / "bin/rmacheck", "--version").stdout)
        # There is no MPI for it here, so a stand-in shows that calls are passed on unharmed.
        source = ROOT / "tests/sites/arguments.c"
        self.compile(f"{system}-gcc", "-DLIBRARY", "-shared", "-fPIC", source, "-o", "libother.so")
        self.compile(f"{system}-gcc", "-O2", source, "./libother.so", "-o", "app")
        result = self.execute(*run, "-E", f"LD_PRELOAD={prefix}/lib/rmacheck/librmacheck.so",
                              "-E", f"RMACHECK_TRACE_DIR={self.folder}", "./app")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("neither the ABI", result.stderr)

    def test_builds_for_aarch64(self):
        self.check_cross_build("aarch64-linux-gnu", "qemu-aarch64")

    def test_builds_for_ppc64le(self):
        self.check_cross_build("powerpc64le-linux-gnu", "qemu-ppc64le")
