"""Measures the CPU time of recording and checking programs that are not regular loops."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.figures import print_figure
from bench.recording import cpu_of_children, measure
from tools.mpi_library import OPEN_MPI, mpi_environment

FOLDER = Path(__file__).parent / "workloads/irregular"
RECORD_TARGET = 2
CHECK_TARGET = 1
GROWTH_TARGET = 12
CHECK_LIMIT_SECONDS = 120
FINDINGS, INCONCLUSIVE = 1, 3
PLACES_OF_RACES = "early", "middle", "late"


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    variant: str = ""  # A variable of the environment, which is set to 1.
    ranks: int = 4
    instrumented: bool = False
    flags: tuple[str, ...] = ()
    compiler: str = "gcc"
    record_target: float = RECORD_TARGET
    # Without rmacheck cc, a race that the threads' order might rule out is inconclusive.
    may_doubt: bool = False


WORKLOADS = (
    Workload("lookup", 30_000),
    Workload("hash", 50_000, variant="IDLE"),
    Workload("particles", 10_000),
    Workload("transfer", 20_000),
    Workload("tiles", 20_000, variant="RAGGED"),
    Workload("scatter", 200_000),
    Workload("patches", 20_000),
    Workload("counted", 1000),
    Workload("dealer", 1000),
    Workload("manager", 10_000),
    Workload("pipeline", 10_000),
    Workload("steal", 2000),
    Workload("grow", 2000, ranks=2),
    Workload("threads", 1000, ranks=2, flags=("-pthread",), may_doubt=True),
    Workload("containers", 200, ranks=2, instrumented=True),
    Workload("shared", 100, ranks=2, instrumented=True),
    Workload("shared", 100, ranks=2, instrumented=True, compiler="clang"),
    Workload("sparse", 100, ranks=2, instrumented=True, record_target=4),
    Workload("tasks", 100, ranks=2, instrumented=True, flags=("-fopenmp",)),
)


@dataclass(frozen=True)
class Round:
    native: float
    record: float
    check: float
    inconclusive: bool


def run(command: list[str], workload: Workload, folder: Path,
        allowed: tuple[int, ...] = (0,)) -> tuple[float, int]:
    """Returns the CPU seconds of the command and all its descendants, and its exit status."""
    environment = mpi_environment() | ({workload.variant: "1"} if workload.variant else {})
    before = cpu_of_children()
    result = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode not in allowed:
        sys.exit(f"{result.stdout}\nbench: status {result.returncode} from {' '.join(command)}")
    return cpu_of_children() - before, result.returncode


def build(workload: Workload, program: Path, prefix: list[str]) -> Path:
    [source] = FOLDER.glob(f"{workload.name}.c*")
    compiler = "mpicxx" if source.suffix == ".cc" else "mpicc"
    subprocess.run([*prefix, f"{compiler}.{OPEN_MPI.name}", "-g", "-O2", *workload.flags,
                    str(source), "-o", str(program)], check=True,
                   env=os.environ | {"OMPI_CC": workload.compiler})
    return program


def run_round(rmacheck: str, workload: Workload, size: int, plain: Path, recorded: Path) -> Round:
    launcher = OPEN_MPI.launcher(workload.ranks)
    folder = plain.parent
    native, _ = run([*launcher, str(plain), str(size)], workload, folder)
    record, _ = run([rmacheck, "record", "-o", "trace", "--", *launcher, str(recorded), str(size)],
                    workload, folder)
    check, status = run([rmacheck, "check", "--timeout", str(CHECK_LIMIT_SECONDS), "trace"],
                        workload, folder, allowed=(0, INCONCLUSIVE))
    return Round(native, record, check, status == INCONCLUSIVE)


def count_planted(rmacheck: str, workload: Workload, size: int, recorded: Path) -> int:
    launch = [*OPEN_MPI.launcher(workload.ranks), str(recorded), str(size), "race"]
    statuses = [run([rmacheck, "run", "--timeout", str(CHECK_LIMIT_SECONDS), "--", *launch, place],
                    workload, recorded.parent, allowed=(0, FINDINGS, INCONCLUSIVE))[1]
                for place in PLACES_OF_RACES]
    return statuses.count(FINDINGS) + workload.may_doubt * statuses.count(INCONCLUSIVE)


def compare(rmacheck: str, workload: Workload, rounds: int, scale: float) -> None:
    size = max(10, round(workload.size * scale))
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        recorded = plain = build(workload, Path(name, "plain"), [])
        if workload.instrumented:
            recorded = build(workload, Path(name, "instrumented"), [rmacheck, "cc"])
        pairs = [[run_round(rmacheck, workload, each, plain, recorded)
                  for each in (size // 10, size)] for _ in range(rounds)]
        found = count_planted(rmacheck, workload, size, recorded)

    def figure(label: str, values: list[float], target: float) -> None:
        print_figure(label, values, target if scale == 1 else None)

    variant = f"{workload.variant}=1 " if workload.variant else ""
    built = f", built with rmacheck cc and {workload.compiler}" if workload.instrumented else ""
    print(f"\n{variant}{workload.name} {size}{built}, {workload.ranks} ranks")
    if any(each.inconclusive for pair in pairs for each in pair):
        print("  INCONCLUSIVE: these are not the costs of a whole check")
    print_figure("native, CPU s", [full.native for _, full in pairs])
    print_figure("recorded, CPU s", [full.record for _, full in pairs])
    print_figure("check, CPU s", [full.check for _, full in pairs])
    figure("recorded / native", [full.record / full.native for _, full in pairs],
           workload.record_target)
    figure("check / recorded", [full.check / full.record for _, full in pairs], CHECK_TARGET)
    figure("recorded, full / a tenth", [full.record / tenth.record for tenth, full in pairs],
           GROWTH_TARGET)
    figure("check, full / a tenth", [full.check / tenth.check for tenth, full in pairs],
           GROWTH_TARGET)
    outcome = "not called clean" if workload.may_doubt else "found"
    print_figure(f"planted races {outcome}", [found], at_least=len(PLACES_OF_RACES))


def share(rmacheck: str, rounds: int, scale: float) -> None:
    """Checks a trace of passive epochs with two threads, and with two processes."""
    [workload] = (each for each in WORKLOADS if each.name == "scatter")
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        folder = Path(name)
        program = build(workload, folder / "plain", [])
        run([rmacheck, "record", "-o", "trace", "--", *OPEN_MPI.launcher(workload.ranks),
             str(program), str(round(2 * workload.size * scale))], workload, folder)
        ways: list[tuple[list[str], list[str]]] = [
            ([], ["-j", "1"]), ([], ["-j", "2"]), (OPEN_MPI.launcher(2), ["--distributed"])]
        costs = [[measure(launcher, [rmacheck, "check", *options, "trace"], folder)
                  for launcher, options in ways] for _ in range(rounds)]
    print(f"\n{workload.name}, shared out")
    print_figure("speed with -j 2", [one.seconds / two.seconds for one, two, _ in costs],
                 at_least=1.7)
    print_figure("speed on 2 processes", [one.seconds / two.seconds for one, _, two in costs],
                 at_least=1.6)
    print_figure("memory of each / alone",
                 [two.megabytes / one.megabytes for one, _, two in costs], 0.6)
