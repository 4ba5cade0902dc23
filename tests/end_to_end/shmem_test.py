"""OpenSHMEM programs get their verdicts, under `oshrun` and on rmacheck's own library."""

import re
import subprocess
from functools import partialmethod

from tests.end_to_end.harness import (
    CASES, HANG_SECONDS, PATIENCE_SECONDS, PROGRAMS, EndToEndTest, OwnMpiTest, add_cases, header_of,
    lines_of)
from tests.end_to_end.shmem_scenarios import SCENARIOS
from tools.mpi_library import OPEN_SHMEM

HEADER_1_5 = PROGRAMS / "shmem/shmem_1_5.h"


def summary(verdict):
    return [(finding["kind"], finding["count"], lines_of(finding)) for finding in verdict.findings]


class Shmem:
    def judge(self, verb, command, kinds, source):
        seconds = HANG_SECONDS if "deadlock" in kinds else PATIENCE_SECONDS
        verdict = self.explore(command) if verb == "explore" else self.run_job(command, seconds)
        if kinds != ["clean"]:
            self.assert_found(verdict, kinds, source)
            self.assert_witnesses_replay(verdict)
        elif verb == "explore":
            self.assert_explored(verdict)
        else:
            self.assert_clean(verdict)
        if verb == "run":
            (self.folder / "dump.rmt").write_text(
                self.rmacheck("dump", "rmacheck.out/trace").stdout)
            self.assertEqual(summary(self.verdict("check", "dump.rmt")), summary(verdict))
        return verdict

    def check_case(self, source, verb="run"):
        header = header_of(source)
        command = self.build(source, header["ranks"], instrumented=header["needs"] != "calls")
        return self.judge(verb, command, header["expect"].split("|"), source)

    def build_for_1_5(self, source, instrumented):
        names = re.findall(r"(shmem_\w+)\(", HEADER_1_5.read_text())
        stubs = "void *SHMEM_CTX_DEFAULT, *SHMEM_TEAM_WORLD, *SHMEM_TEAM_SHARED;" + "".join(
            f"void {name}(void) {{ __builtin_trap(); }}" for name in names)
        library = self.folder / "libsma.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=stubs,
                       text=True, check=True)
        subprocess.run([*[self.binary, "cc"] * instrumented, "cc", "-g", f"-I{HEADER_1_5.parent}",
                        source, library, "-o", self.folder / "app"], check=True)
        return [*self.launcher(3), "./app"]

    def check_scenario(self, scenario, fixed, verb):
        source = self.folder / "scenario.c"
        source.write_text(scenario.source(fixed))
        if scenario.needs_1_5:
            command = self.build_for_1_5(source, scenario.instrumented)
        else:
            flags = ["-include", "mpi.h"] * ("MPI_" in scenario.body)
            flags += ["-fopenmp"] * ("#pragma omp" in scenario.body)
            command = self.build(source, 3, ("-g", *flags), instrumented=scenario.instrumented)
        self.judge(verb, command, ["clean"] if fixed else scenario.kinds.split("|"), source)

    def test_a_finding_speaks_of_pes_and_their_cures(self):
        output = self.check_case(CASES / "shmem/shmem-puts-without-fence.bad.c").output
        self.assertIn("PE 0", output)
        self.assertIn("shmem_fence", output)
        self.assertIn("calls of 2 PEs", output)
        self.assertNotIn("MPI_", output)


class OnRealLibrary(Shmem):
    def setUp(self):
        super().setUp()
        # Without this, Open MPI 4.1.4 crashes in shmem_finalize.
        self.environment["OMPI_MCA_memory"] = "^patcher"


class OnOwnLibrary(Shmem):
    pass


def add(tests, name, *call):
    setattr(tests, "test_" + re.sub(r"\W", "_", name), partialmethod(*call))


for path in (CASES / "shmem").iterdir():
    add(Shmem, path.stem, Shmem.check_case, path)
    add(Shmem if path.stem.startswith("flag") else OnOwnLibrary, "exploring_" + path.stem,
        Shmem.check_case, path, "explore")
for name, each in SCENARIOS.items():
    for is_fixed in [True, False] if each.kinds else [True]:
        twin = name + ("_ok" if is_fixed else "_bad")
        # Open MPI crashes on an address that is not valid, and a hang takes long.
        is_harmless = is_fixed or each.kinds not in ("deadlock", "double-free", "out-of-bounds")
        tests = Shmem if is_harmless and not each.needs_1_5 else OnOwnLibrary
        add(tests, twin, Shmem.check_scenario, each, is_fixed, each.verb)
        if each.verb == "run":
            add(OnOwnLibrary, "exploring_" + twin, Shmem.check_scenario, each, is_fixed, "explore")
add_cases(OnRealLibrary, EndToEndTest, "", [OPEN_SHMEM])
add_cases(OnOwnLibrary, OwnMpiTest, "_own", [OPEN_SHMEM])
