"""What `rmacheck cc` and rmacheck.h add: loads, stores, scopes, unwritten bytes and pools."""

from tests.end_to_end.harness import (
    BAD_INPUT, INCONCLUSIVE, WORKLOADS, EndToEndTest, under_each_library)
from tests.end_to_end.scenarios import HEADERS, SOURCES, Scenarios

ACCESSES = {
    "columns": ("rma-race",),
    "downwards": ("rma-race",),
    "copy": ("buffer-race",),
    "fill": ("buffer-race",),
    "strings": ("rma-race",),
    "files": ("rma-race",),
    "scope": ("use-after-free",),
    "unwritten": ("uninitialised-read", "warning"),
    "lucky_lock": ("rma-race",),
    "polling": ("rma-race", "warning"),
    "shared_fence": ("rma-race",),
    "shared_atomics": ("rma-race",),
    "shared_fences": ("rma-race",),
    "shared_flag": ("rma-race",),
}


@under_each_library
class Accesses(Scenarios):
    def check_all(self, *flags, clang=False):
        self.build_scenarios("accesses.c", *flags, "-Wall", "-Werror", clang=clang)
        for scenario, expected in ACCESSES.items():
            with self.subTest(scenario):
                self.check_scenario(scenario, *expected)

    def test_gcc(self):
        self.check_all("-O2")

    def test_clang(self):
        self.check_all("-O2", clang=True)

    def test_the_separate_model_is_an_option(self):
        self.build_scenarios("accesses.c", "-O0")
        self.assert_clean(self.run_job([*self.command, "separate", "bad"]))
        self.check_scenario("separate", "rma-race", options=["--separate"])

    def test_declarations_need_no_instrumenting(self):
        self.build_scenarios("declarations.c", "-O2", f"-I{HEADERS}", instrumented=False)
        self.assertEqual(self.execute(*self.command, "reuse").returncode, 0)
        for scenario, kind in (("double_free", "double-free"), ("reuse", "use-after-free"),
                               ("order", "rma-race"), ("intent", "rma-race")):
            with self.subTest(scenario):
                self.check_scenario(scenario, kind)

    def test_fortran(self):
        self.build_scenarios("fortran.f90", "-O2", "-fopenmp", HEADERS / "rmacheck.f90")
        self.check_scenario("loop", "rma-race")
        self.check_scenario("pool", "double-free")

    def test_a_stencil_takes_few_events(self):
        source = WORKLOADS / "halo.c"
        built = self.rmacheck("cc", f"mpicc.{self.library.name}", "-O2", source, "-o", "app")
        self.assertEqual(built.returncode, 0, built.stderr)
        command = [*self.library.launcher(2), "./app", "10"]
        self.assertEqual(self.execute(*command).returncode, 0)
        verdict = self.run_job(command)
        self.assert_clean(verdict)
        self.assertLess(verdict.report["stats"]["events"], 1000)
        self.assert_clean(self.run_job(command, options=["--data", "--deep"]))
        self.assert_found(self.run_job([*command, "race"]), ["rma-race"], source)


class Building(Scenarios, EndToEndTest):
    def setUp(self):
        super().setUp()
        self.compiler = f"{self.binary} cc mpicc.{self.library.name}"
        self.source = SOURCES / "accesses.c"
        self.command = [*self.library.launcher(2), "./app"]

    def succeed(self, *command):
        result = self.execute(*command)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_make_compiles_and_links_in_two_steps(self):
        (self.folder / "Makefile").write_text(
            f"VPATH = {SOURCES}\napp: accesses.o\n\t$(CC) $^ -o $@\n")
        self.succeed("make", f"CC={self.compiler}")
        self.check_scenario("copy", "buffer-race")

    def test_cmake_builds_a_shared_library_with_openmp(self):
        self.source = SOURCES / "openmp.c"
        (self.folder / "main.c").write_text(
            "int entry(int, char**);\nint main(int n, char** words) { return entry(n, words); }\n")
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.13)
            project(app C)
            find_package(OpenMP REQUIRED)
            add_library(scenarios SHARED {self.source})
            target_compile_definitions(scenarios PRIVATE main=entry)
            target_link_libraries(scenarios PRIVATE OpenMP::OpenMP_C)
            add_executable(app main.c)
            target_link_libraries(app scenarios)
        """)
        self.environment["CC"] = self.compiler
        self.succeed("cmake", ".")
        self.succeed("cmake", "--build", ".")
        self.check_scenario("barrier", "buffer-race")

    def test_the_separate_model_needs_loads_and_stores(self):
        self.build_scenarios("accesses.c", f"-I{HEADERS}", instrumented=False)
        verdict = self.run_job([*self.command, "separate", "bad"], options=["--separate"])
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        self.assertIn("rmacheck cc", verdict.report["unchecked"][0])

    def test_the_compilers_status_is_passed_on(self):
        (self.folder / "broken.c").write_text("int main( {\n")
        result = self.rmacheck("cc", "gcc", "-c", "broken.c")
        self.assertEqual(result.returncode, 1)
        self.assertIn("broken.c:1", result.stderr)
        self.assertEqual(self.rmacheck("cc", "gcc", "-v").returncode, 0)

    def test_bad_usage_is_explained(self):
        (self.folder / "othercc").write_text("#!/bin/sh\necho Other C 1.0\n")
        (self.folder / "othercc").chmod(0o755)
        for arguments, words in (([], "A compiler"), (["no-such-cc", "a.c"], "cannot run"),
                                 (["./othercc", "a.c"], "needs GCC, gfortran or Clang"),
                                 (["gcc", "-fsanitize=address", "a.c"], "one or the other")):
            result = self.rmacheck("cc", *arguments)
            self.assertEqual(result.returncode, BAD_INPUT, arguments)
            self.assertIn(words, result.stderr)
