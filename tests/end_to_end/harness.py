"""What the end-to-end tests share: a scratch folder, MPI programs, and rmacheck's reports."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from tools.mpi_library import MPICH, OPEN_MPI, mpi_environment

ROOT = Path.cwd()
BUILT = ROOT if (ROOT / "cli/rmacheck").exists() else ROOT / "bazel-bin"
CASES = ROOT / "tests/end_to_end/cases"
PROGRAMS = ROOT / "tests/end_to_end/programs"
SITE_PROGRAMS = PROGRAMS / "sites"
EXAMPLES = ROOT / "examples"
WORKLOADS = ROOT / "bench/workloads"
# Debian's mpi4py is built for this one.
PYTHON = "/usr/bin/python3"
# What a program needs to build with one of Debian's libraries for the MPI library `{0}`.
LINK_FLAGS = {
    "hdf5": "-I/usr/include/hdf5/{0} -lhdf5_{0}",
    "pnetcdf": "-lpnetcdf",
    "ga": "-lga-{0} -larmci-{0} -lscalapack-{0} -llapack -lblas -lgfortran -lm",
}

CLEAN, FINDINGS, BAD_INPUT, INCONCLUSIVE = range(4)
# Only a hang takes this long.
PATIENCE_SECONDS = 120
# Enough for a small job to reach its deadlock, on a busy machine too.
HANG_SECONDS = 8


@dataclass
class Verdict:
    status: int
    output: str
    report: dict | None

    @property
    def findings(self):
        return self.report["findings"]


def header_of(case):
    return dict(re.findall(r"^(?://|#) (ranks|expect|needs|severity|options|libs|mpi): (.+)",
                           case.read_text(), re.MULTILINE))


def lines_of(finding):
    return sorted({(place.get("file") or "", place.get("line") or 0)
                   for place in finding["locations"]})


class EndToEndTest(unittest.TestCase):
    """Runs in an empty folder. Unless `library` is set, it uses any MPI library."""

    library = OPEN_MPI if OPEN_MPI.installed else MPICH
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="rmacheck-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        self.environment = mpi_environment() | {"HOME": scratch.name, "TMPDIR": scratch.name}
        self.binary = Path(os.environ.get("RMACHECK", BUILT / "cli/rmacheck"))
        # Open MPI names its segments by the launcher's process id. Tests that run side by side in
        # Bazel's sandboxes can have the same ids, and have one /dev/shm.
        if os.access("/dev/shm", os.W_OK):
            segments = tempfile.TemporaryDirectory(prefix="rmacheck-test-", dir="/dev/shm")
            self.addCleanup(segments.cleanup)
            for part in "btl_vader", "osc_sm", "osc_rdma":
                self.environment[f"OMPI_MCA_{part}_backing_directory"] = segments.name

    def require_fault(self, version, fault):
        """Skips a test that needs a fault of one version of its library."""
        if self.library.version != version:
            self.skipTest(f"it needs {self.library.name} {version}, where {fault}; "
                          f"this is {self.library.version}")

    def require_open_mpi(self):
        if self.library != OPEN_MPI:
            self.skipTest("Debian builds it for Open MPI only")

    def execute(self, *command, stdin=""):
        return subprocess.run(
            list(map(str, command)), cwd=self.folder, env=self.environment, input=stdin,
            capture_output=True, text=True, errors="replace", timeout=2 * PATIENCE_SECONDS)

    def rmacheck(self, *arguments, stdin=""):
        return self.execute(self.binary, *arguments, stdin=stdin)

    def launcher(self, ranks):
        return self.library.launcher(ranks)

    def build(self, source, ranks, flags=("-g", "-O0", "-pthread"), instrumented=False):
        """Returns the command that runs the program."""
        self.library.build(source, self.folder / "app", *flags,
                           rmacheck=self.binary if instrumented else None)
        return [*self.launcher(ranks), "./app"]

    def link_flags(self, name):
        if name == "pnetcdf":
            self.require_open_mpi()
        return LINK_FLAGS[name].format(self.library.name).split()

    def python_command(self, source, ranks):
        self.require_open_mpi()
        # mpi4py asks for MPI_THREAD_MULTIPLE, which the component pt2pt refuses.
        self.environment["OMPI_MCA_osc"] = "sm,rdma"
        return [*self.launcher(ranks), PYTHON, source]

    def build_library(self, source, mpi=True):
        """Returns the path of a shared library."""
        path = self.folder / f"lib{source.stem}.so"
        if mpi:
            self.library.build(source, path, "-g", "-shared", "-fPIC")
        else:
            subprocess.run(["cc", "-shared", "-fPIC", source, "-o", path, "-ldl"], check=True)
        return path

    def verdict(self, verb, *arguments, strict=True):
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        result = self.rmacheck(verb, *["--strict"] * strict, "--json", path, *arguments)
        report = json.loads(path.read_text()) if path.exists() else None
        return Verdict(result.returncode, result.stdout + result.stderr, report)

    def run_job(self, command, seconds=PATIENCE_SECONDS, options=()):
        return self.verdict("run", "--timeout", seconds, *options, "--", *command)

    def explore(self, command, *options):
        return self.verdict("explore", "--timeout", PATIENCE_SECONDS, *options, "--", *command)

    def conform(self, *options, ranks=2, wrapper=()):
        return self.verdict("conform", *options, "--", *self.launcher(ranks), *wrapper)

    def reproduce(self, finding, wrapper=()):
        """The exit status of the C program that came with a finding of `conform`."""
        source = self.folder / "reproducer.c"
        source.write_text(finding["reproducer"])
        *launcher, program = self.build(source, 2, ("-Wall", "-Wextra", "-Werror"))
        return self.execute(*launcher, *wrapper, program).returncode

    def finding_with(self, verdict, words):
        for finding in verdict.findings:
            if any(words in note for note in finding["notes"]):
                return finding
        self.fail(f"no finding says '{words}'\n{verdict.output}")

    def record(self, command, racy=False):
        """A racy program may notice its race and fail, which makes `record` fail too."""
        result = self.rmacheck("record", "-o", "trace", "--", *command)
        if not (racy and "the program exited with status 1" in result.stderr):
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return self.folder / "trace"

    def assert_clean(self, verdict):
        self.assertEqual(verdict.status, CLEAN, verdict.output)
        self.assertEqual((verdict.report["verdict"], verdict.findings), ("clean", []))
        self.assertGreater(verdict.report["stats"]["events"], 0)

    def assert_inconclusive(self, verdict, *reasons):
        self.assertEqual(verdict.status, INCONCLUSIVE, verdict.output)
        for reason in reasons:
            self.assertIn(reason, "\n".join(verdict.report["unchecked"]))

    def assert_explored(self, verdict):
        self.assert_clean(verdict)
        self.assertTrue(verdict.report["search"]["finished"], verdict.output)

    def assert_found(self, verdict, kinds, source):
        """Findings of these kinds name two of the lines that are marked in `source`, or the one."""
        self.assertEqual(verdict.status, FINDINGS, verdict.output)
        marked = {number for number, line in enumerate(source.read_text().splitlines(), 1)
                  if re.search("(//|#) <- here", line)}
        matching = [finding for finding in verdict.findings if finding["kind"] in kinds]
        self.assertTrue(matching, f"expected one of {kinds}\n{verdict.output}")
        named = {line for finding in matching for file, line in lines_of(finding)
                 if Path(file).name == source.name}
        self.assertGreaterEqual(len(named & marked), min(2, len(marked)),
                                f"expected lines {sorted(marked)}\n{verdict.output}")

    def distributed_check(self, *arguments):
        # Both MPI libraries leak, which would fail a sanitized command that calls MPI_Init.
        return ["env", "LSAN_OPTIONS=detect_leaks=0", self.binary, "check", "--distributed",
                *arguments]

    def assert_same_when_distributed(self, launcher, trace, status):
        alone = self.verdict("check", trace)
        self.assertEqual(alone.status, status, alone.output)
        shared = self.execute(*launcher,
                              *self.distributed_check("--strict", "--json", "shared.json", trace))
        self.assertEqual(shared.returncode, status, shared.stdout + shared.stderr)
        report = json.loads((self.folder / "shared.json").read_text())
        report["stats"]["seconds"] = alone.report["stats"]["seconds"]
        self.assertEqual(report, alone.report)

    def assert_witnesses_replay(self, verdict):
        for finding in verdict.findings:
            (self.folder / "witness.rmt").write_text(finding["witness"])
            replayed = self.verdict("replay", "witness.rmt", "--html", "witness.html")
            self.assertEqual(replayed.status, FINDINGS, finding["witness"] + replayed.output)
            self.assertIn('"scene":', (self.folder / "witness.html").read_text())
            named = [lines_of(other) for other in replayed.findings
                     if other["kind"] == finding["kind"]]
            # A fault that the witness only states stands at the finding's first line alone.
            first = lines_of({"locations": finding["locations"][:1]})
            is_stated = re.search(r"^\S+: fault ", finding["witness"], re.MULTILINE)
            self.assertTrue(lines_of(finding) in named or (is_stated and first in named),
                            finding["witness"] + replayed.output)


class OwnMpiTest(EndToEndTest):
    on_own_mpi = True

    def launcher(self, ranks):
        installed = self.binary.with_name("rmacheck-mpiexec")
        return [installed if installed.exists() else BUILT / "mpilib" / installed.name, "-n", ranks]

    def rmacheck(self, *arguments, stdin=""):
        """`-n` takes the place of the launcher in the commands that have it."""
        words = list(arguments)
        if words[0] != "conform" and self.launcher(1)[0] in words:
            at = words.index(self.launcher(1)[0])
            if words[at - 1] == "--":
                words[at - 1:at + 3] = "-n", words[at + 2], "--"
        return super().rmacheck(*words, stdin=stdin)


def add_cases(tests, base, suffix, libraries):
    for library in libraries:
        name = f"{tests.__name__}_{library.name}{suffix}"
        members = {"library": library, "__module__": tests.__module__}
        case = type(name, (tests, base), members)
        skip = unittest.skipUnless(library.installed, f"{library.name} is not installed")
        setattr(sys.modules[tests.__module__], name, skip(case))
    return tests


def under_each_library(tests):
    """Turns a class of test methods into one EndToEndTest for each installed MPI library."""
    return add_cases(tests, EndToEndTest, "", (MPICH, OPEN_MPI))


def on_own_mpi(tests):
    """Likewise, but the programs that each library's wrapper builds run on rmacheck's own MPI."""
    return add_cases(tests, OwnMpiTest, "_own", (MPICH, OPEN_MPI))


def mostly_on_own_mpi(tests):
    """All of the methods run on rmacheck's own MPI, and every third on the real libraries too."""
    names = sorted(name for name in vars(tests) if name.startswith("test_"))
    left_out = dict.fromkeys(set(names) - set(names[::3]))
    under_each_library(type(tests.__name__, (tests,), {"__module__": tests.__module__, **left_out}))
    on_own_mpi(tests)
