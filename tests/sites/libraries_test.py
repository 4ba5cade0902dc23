"""The cases, under MPI libraries that rmacheck was not built with."""

import os
import re
import subprocess
from functools import cache, partialmethod
from pathlib import Path

from tests.end_to_end.harness import (BUILT, CASES, HANG_SECONDS, PATIENCE_SECONDS, ROOT,
                                      EndToEndTest, header_of)
from tests.end_to_end.renamed_mpich import RenamedMpich
from tests.sites.provisions import SCRATCH, build_bundle, conda_prefix

SYSTEM_COMPILERS = {"MPICH_CC": "gcc", "MPICH_CXX": "g++", "OMPI_CC": "gcc"}


class CondaLibrary:
    def __init__(self, package, compiler, flags=()):
        self.prefix = conda_prefix(package)
        self.compiler = compiler if "/" in compiler else self.prefix / "bin" / compiler
        self.flags = [flag.format(self.prefix) for flag in (*flags, "-Wl,-rpath,{}/lib")]

    def build(self, source, program, *flags, rmacheck=None):
        command = [self.compiler, source, "-o", program, *flags, *self.flags]
        subprocess.run(([rmacheck, "cc"] if rmacheck else []) + command, check=True,
                       env=os.environ | SYSTEM_COMPILERS)

    def launcher(self, ranks):
        return [str(self.prefix / "bin/mpiexec"), "-n", str(ranks)]


class Cases:
    def check_case(self, source, ranks, kinds, instrumented):
        seconds = HANG_SECONDS / 2 if "deadlock" in kinds else PATIENCE_SECONDS
        verdict = self.run_job(self.build(source, ranks, instrumented=instrumented), seconds)
        if kinds == ["clean"]:
            self.assert_clean(verdict)
        else:
            self.assert_found(verdict, kinds, source)
        self.assertRegex(verdict.report["library"], self.version)

    def test_each_rank_records_itself_with_data(self):
        *launcher, program = self.build(CASES / "file-views.ok.c", 2)
        self.execute(*launcher, self.binary, "record", "--data", "-o", "trace", "--", program)
        self.assert_clean(self.verdict("check", "trace"))

    def test_jobs_of_a_suite_are_kept_apart(self):
        job = " ".join(self.build(CASES / "strided-puts.ok.c", 3))
        verdict = self.run_job(["sh", "-c", f"{job} & {job}; wait"])
        self.assert_clean(verdict)
        self.assertEqual([job["ranks"] for job in verdict.report["jobs"]], [3, 3])


for path in sorted(CASES.glob("*.c")):
    header = header_of(path)
    if header["needs"] != "rerun":
        setattr(Cases, "test_" + re.sub(r"\W", "_", path.stem),
                partialmethod(Cases.check_case, path, int(header["ranks"]),
                              header["expect"].split("|"), header["needs"] != "calls"))


class Mpich5(Cases, EndToEndTest):
    version = r"^MPICH Version: 5"

    def setUp(self):
        super().setUp()
        self.library = CondaLibrary("mpich=5", "mpicc")


@cache
def installation_with_standard_abi():
    prefix = Path(SCRATCH.name, "full")
    subprocess.run([ROOT / "tools/install", BUILT, prefix], check=True)
    return build_bundle(prefix, conda_prefix("mpich=5") / "bin/mpicxx_abi", **SYSTEM_COMPILERS)


class StandardAbi(Cases, EndToEndTest):
    version = r"^MPICH Version: 5"

    def setUp(self):
        super().setUp()
        self.library = CondaLibrary("mpich=5", "mpicc_abi")
        self.binary = installation_with_standard_abi() / "bin/rmacheck"

    def test_is_refused_by_name_without_its_recorder(self):
        command = self.build(CASES / "strided-puts.ok.c", 3)
        self.assertIn("with the MPI-5 standard ABI", self.rmacheck("doctor", "./app").stdout)
        self.binary = BUILT / "cli/rmacheck"
        self.assert_inconclusive(self.run_job(command), "the MPI-5 standard ABI")


class OpenMpi5(Cases, EndToEndTest):
    version = r"^Open MPI v5"

    def setUp(self):
        super().setUp()
        self.library = CondaLibrary("openmpi=5", "mpicc")
        # It has no pt2pt component, and no vader by that name.
        self.environment |= {"OMPI_MCA_osc": "sm,rdma", "OMPI_MCA_btl": "self,sm",
                             "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


class IntelMpi(Cases, EndToEndTest):
    """Its package has no headers, so the programs are built with MPICH's, as its ABI allows."""

    version = r"^Intel"

    def setUp(self):
        super().setUp()
        self.library = CondaLibrary("impi_rt", "/usr/bin/mpicc.mpich",
                                    ["-Wl,--as-needed", "{}/lib/libmpi.so.12"])
        self.environment |= {"I_MPI_FABRICS": "shm", "I_MPI_ROOT": str(self.library.prefix),
                             "PATH": f"{self.library.prefix}/bin:{os.environ['PATH']}"}


class Renamed(Cases, EndToEndTest):
    version = r"^MPICH Version: 4"

    def setUp(self):
        super().setUp()
        self.library = RenamedMpich(self.folder)
