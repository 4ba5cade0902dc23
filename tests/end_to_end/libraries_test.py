"""Programs in other languages than C, and on libraries that hide MPI. Each has a faulty variant."""

import re
import subprocess
from pathlib import Path

from tests.end_to_end.harness import FINDINGS, PROGRAMS, on_own_mpi, under_each_library

SOURCES = PROGRAMS / "libraries"
RANKS = 3


def marked_lines(source, mark):
    return {number for number, line in enumerate(source.read_text().splitlines(), 1)
            if line.endswith(f"<- {mark}")}


@on_own_mpi
@under_each_library
class Libraries:
    def compile(self, name, *flags):
        source = SOURCES / name
        compiler = f"{'mpicc' if source.suffix == '.c' else 'mpif90'}.{self.library.name}"
        subprocess.run([compiler, "-g", source, "-o", "app", *flags], cwd=self.folder, check=True)
        return source, [*self.launcher(RANKS), "./app"]

    def assert_fault(self, command, kind, source, mark="here", through=None):
        """All findings are of this kind, and their sides are exactly the marked lines."""
        verdict = self.run_job(command)
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        self.assertEqual({finding["kind"] for finding in verdict.findings}, {kind}, verdict.output)
        sides = [place for finding in verdict.findings for place in finding["locations"]
                 if place["role"] == "side"]
        self.assertEqual({(Path(side["file"]).name, side["line"]) for side in sides},
                         {(source.name, line) for line in marked_lines(source, mark)},
                         verdict.output)
        if through:
            self.assertRegex(verdict.output, rf"--> \S*{source.name}:.*\n +through {through}")
            self.assertTrue(any(re.match(through, side.get("through", [""])[0]) for side in sides))
        self.assert_witnesses_replay(verdict)
        return verdict

    def check(self, name, flags, kind, through=None):
        source, command = self.compile(name, *flags)
        self.assert_clean(self.run_job(command))
        return self.assert_fault([*command, "faulty"], kind, source, through=through)

    def test_fortran_with_mpif_h(self):
        self.check("fence_mpif.f", ["-fallow-argument-mismatch", "-w"], "rma-race")

    def test_fortran_with_use_mpi(self):
        self.check("locks_use_mpi.f90", [], "use-after-free")

    def test_fortran_with_use_mpi_f08(self):
        self.check("halo_f08.f90", [], "rma-race")

    def test_opencoarrays(self):
        name = self.library.name
        self.check("coarrays.f90", ["-fcoarray=lib", f"-lcaf_{name}"], "rma-race", "_gfortran_caf_")

    def test_opencoarrays_linked_statically(self):
        name = self.library.name
        archive, = Path("/usr/lib").glob(f"*/open-coarrays/{name}/lib/libcaf_{name}.a")
        self.check("coarrays.f90", ["-fcoarray=lib", archive], "rma-race", "_gfortran_caf_")

    def test_armci(self):
        self.check("armci.c", [f"-larmci-{self.library.name}", "-lm"], "rma-race", "P?ARMCI_")

    def test_global_arrays(self):
        verdict = self.check("global_arrays.c", self.link_flags("ga"), "rma-race", "NGA_")
        self.assertIn("put GA_Sync between them", verdict.output)

    def test_global_arrays_in_a_stripped_program(self):
        _, command = self.compile("global_arrays.c", "-s", *self.link_flags("ga"))
        self.assert_clean(self.run_job(command))
        verdict = self.run_job([*command, "faulty"])
        self.assertEqual({each["kind"] for each in verdict.findings}, {"rma-race"}, verdict.output)

    def test_hdf5(self):
        verdict = self.check("hdf5.c", self.link_flags("hdf5"), "file-race", "H5Dwrite")
        self.assertIn("select hyperslabs that do not overlap", verdict.output)
        self.assertNotIn("MPI_File_sync", verdict.output)

    def test_pnetcdf(self):
        self.check("pnetcdf.c", self.link_flags("pnetcdf"), "file-race", "ncmpi_put_vara_int_all")

    def test_h5py(self):
        # Debian's h5py goes by a variable of the real launcher otherwise.
        self.environment["H5PY_ALWAYS_USE_MPI"] = "1"
        source = SOURCES / "hdf5_groups.py"
        command = self.python_command(source, RANKS)
        self.assert_clean(self.run_job(command))
        self.assert_fault([*command, "overlap"], "file-race", source, "overlap")
        self.assert_fault([*command, "name"], "collective-mismatch", source, "name")

    def test_mpi4py(self):
        source = SOURCES / "windows.py"
        command = self.python_command(source, RANKS)
        self.assert_clean(self.run_job(command))
        verdict = self.assert_fault([*command, "free"], "use-after-free", source, "free")
        allocation = [place["line"] for place in verdict.findings[0]["locations"]
                      if place["what"] == "malloc"]
        self.assertEqual(set(allocation), marked_lines(source, "allocation"), verdict.output)
        verdict = self.assert_fault([*command, "race"], "rma-race", source, "race")
        self.assertEqual(verdict.findings[0]["locations"][0]["function"], "rotate")
        self.assertRegex(verdict.output, r"called from \S*windows.py:")
