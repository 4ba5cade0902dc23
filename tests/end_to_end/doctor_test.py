"""`doctor`, and what `run` says of programs that it cannot record."""

import os
import re
import subprocess

from tests.end_to_end.harness import BAD_INPUT, SITE_PROGRAMS, EndToEndTest
from tools.mpi_library import MPICH, OPEN_MPI

OTHER_MPI = SITE_PROGRAMS / "other_mpi.c"


class Doctor(EndToEndTest):
    def compile(self, *words):
        subprocess.run(["cc", OTHER_MPI, *words], cwd=self.folder, check=True)

    def assert_refused(self, cause, cure):
        result = self.rmacheck("doctor", "./app")
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertRegex(result.stdout, f"no +./app: .*{cause}.*{cure}")
        self.assert_inconclusive(self.run_job(["./app"]), cause, cure)

    def test_lists_libraries_and_compilers_and_leaves_nothing(self):
        result = self.rmacheck("doctor")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        for library, abi in (MPICH, "MPICH's"), (OPEN_MPI, "Open MPI's"):
            if library.installed:
                self.assertRegex(result.stdout, f"yes +mpicc.{library.name}: /.*, with {abi} ABI")
        for line in r"yes +gcc: GCC \d+; loops", r"yes +clang: Clang \d+", "mappings: granted":
            self.assertRegex(result.stdout, line)
        self.assertEqual(os.listdir(self.folder), [])

    def test_machine_without_mpi(self):
        (self.folder / "true").symlink_to("/bin/true")
        self.environment["PATH"] = str(self.folder)
        result = self.rmacheck("doctor")
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertIn("load an MPI module", result.stdout)

    def test_examines_a_program_without_running_it(self):
        self.build(SITE_PROGRAMS / "ends.c", 1)
        result = self.rmacheck("doctor", "./app")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        (self.folder / "script").write_text("#!/bin/sh\ntouch ran\n")
        (self.folder / "script").chmod(0o755)
        result = self.rmacheck("doctor", "./script", "uname")
        self.assertEqual(re.findall(r"no +\S+: (a script|not linked)", result.stdout),
                         ["a script", "not linked"])
        self.assertNotIn("Linux", result.stdout)
        self.assertFalse((self.folder / "ran").exists())
        self.assertEqual(self.rmacheck("doctor", "./absent").returncode, BAD_INPUT)

    def test_static_mpi(self):
        for flags in ["-static"], []:
            self.compile("-DLIBRARY", "-DPROGRAM", "-o", "app", *flags)
            self.assert_refused("linked in statically", "drop -static")

    def link_to(self, *flags):
        self.compile("-DLIBRARY", "-shared", "-fPIC", "-o", "libother.so", *flags)
        self.compile("-DPROGRAM", "./libother.so", "-o", "app")

    def test_unknown_mpi(self):
        self.link_to()
        self.assert_refused("libother.so has neither the ABI", "link the program to a library")

    def test_abi_without_its_recorder_is_refused_by_name(self):
        self.link_to("-DSTANDARD")
        self.assert_refused("the MPI-5 standard ABI", "source bundle")

    def test_damaged_program_is_no_crash(self):
        self.link_to()
        program = self.folder / "app"
        sound = program.read_bytes()
        for size in 0, 20, 64, 200, len(sound) - 100:
            program.write_bytes(sound[:size])
            self.assertIn(self.rmacheck("doctor", "./app").returncode, (1, BAD_INPUT))
