"""Each of the five defects of the library in striped/ is caught, and without them it is clean."""

from tests.end_to_end.harness import (
    FINDINGS, MPICH, PROGRAMS, ROOT, on_own_mpi, under_each_library)

FEW_FILES = ("--only", "files", "--programs", 150)


class WithStriped:
    def setUp(self):
        super().setUp()
        first, *others = sorted((ROOT / "tests/end_to_end/striped").glob("*.c"))
        self.library.build(first, self.folder / "striped.so", *others, "-shared", "-fPIC", "-g")

    def preload(self, defects):
        return "env", f"LD_PRELOAD={self.folder}/striped.so", f"STRIPED_DEFECTS={defects}"


@under_each_library
class Striped(WithStriped):
    def check_conform(self, defect, kind, *options):
        verdict = self.conform(*FEW_FILES, *options, wrapper=self.preload(defect))
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        found = [finding for finding in verdict.findings if finding["kind"] == kind]
        self.assertTrue(found, verdict.output)
        return found[0]

    def check_corruption(self, defect):
        finding = self.check_conform(defect, "corruption")
        self.assertNotEqual(self.reproduce(finding, self.preload(defect)), 0)
        self.assertEqual(self.reproduce(finding, self.preload("")), 0)

    def write_with_holes(self, defects):
        *launcher, program = self.build(PROGRAMS / "write_with_holes.c", 2)
        command = [*launcher, *self.preload(defects), program, f"holes{defects}.dat"]
        return self.run_job(command, options=("--data", "--deep"))

    def test_conform_catches_d2(self):
        self.check_corruption("D2")

    def test_conform_catches_d3(self):
        self.check_corruption("D3")

    def test_conform_catches_d4(self):
        self.check_corruption("D4")

    def test_deep_conform_catches_d1(self):
        self.check_conform("D1", "double-free", "--deep")

    def test_deep_conform_catches_d5(self):
        self.check_conform("D5", "use-after-free", "--deep")

    def test_a_run_catches_d1_and_d2(self):
        for defect, kind in ("D1", "double-free"), ("D2", "corruption"):
            with self.subTest(defect):
                verdict = self.write_with_holes(defect)
                self.assert_found(verdict, [kind], PROGRAMS / "write_with_holes.c")
                self.assertEqual(len(verdict.findings), 1, verdict.output)
                self.assertIn(") is at fault", verdict.findings[0]["message"])
                self.assert_witnesses_replay(verdict)

    def test_a_corruption_names_the_librarys_own_calls(self):
        [finding] = self.write_with_holes("D2").findings
        inside = [(place["what"], place["file"].split("/")[-2]) for place in finding["locations"]
                  if place["detail"].startswith("is the library's")]
        self.assertEqual(inside, [("MPI_Put", "striped"), ("pwrite", "striped")], finding)
        self.assertRegex(finding["witness"], r"(?s)put .* inside .*pwrite ")

    def test_an_allocation_shows_its_callers(self):
        self.assertRegex(self.write_with_holes("D1").output,
                         r"malloc allocated the block.*\n +called from ")

    def test_fixed_it_is_clean(self):
        self.assert_clean(self.write_with_holes(""))
        self.assert_clean(self.conform(*FEW_FILES, wrapper=self.preload("")))
        verdict = self.conform(*FEW_FILES, "--deep", wrapper=self.preload(""))
        # In half of its processes, MPICH 4.0.2 itself leaks each datatype that is committed.
        leaks = self.library == MPICH and MPICH.version == "4.0.2"
        own = [finding for finding in verdict.findings
               if not (leaks and "ucs_posix_memalign" in " ".join(finding["notes"]))]
        self.assertEqual((own, verdict.report["verdict"] != "inconclusive"), ([], True))


@on_own_mpi
class Explored(WithStriped):
    def test_deep_explore_catches_d5(self):
        source = PROGRAMS / "write_strided_buffer.c"
        *launcher, program = self.build(source, 2)
        verdict = self.explore([*launcher, *self.preload("D5"), program], "--deep")
        self.assert_found(verdict, ["use-after-free"], source)
        self.assertIn("send.c", verdict.output)
        self.assert_explored(self.explore([*launcher, *self.preload(""), program], "--deep"))
