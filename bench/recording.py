"""Measures what recording and checking cost, over a native run."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.figures import MEGABYTE, print_figure
from tools.mpi_library import MPICH, OPEN_MPI, MpiLibrary, mpi_environment

RANKS = 2


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    # Upper limits; None where there is no target.
    record_target: float | None = None
    check_target: float | None = None
    bytes_target: float | None = None
    recorder_megabytes_target: float | None = None
    checker_megabytes_target: float | None = None
    options: tuple[str, ...] = ()
    instrumented: bool = False
    library: MpiLibrary = OPEN_MPI


WORKLOADS = (
    Workload("storm", 5000, record_target=2, check_target=2, bytes_target=8,
             recorder_megabytes_target=32, checker_megabytes_target=500),
    Workload("storm", 300, record_target=1.15, library=MPICH),
    Workload("table", 1_000_000, record_target=2, check_target=4),
    Workload("aggregate", 40_000, record_target=1.3, check_target=1),
    Workload("aggregate", 40_000, record_target=3, options=("--data",)),
    Workload("halo", 10_000, record_target=1.05, check_target=1),
    Workload("halo", 10_000, record_target=1.5, check_target=1, instrumented=True),
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # The peak resident size of the largest measured process.
    cpu_seconds: float  # Of all its processes.


@dataclass(frozen=True)
class Round:
    native: Cost
    record: Cost
    check: Cost
    events: int
    trace_bytes: int
    unrecorded: Cost | None  # Of the instrumented program alone.


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(launcher: list[str], program: list[str], folder: Path,
            allowed: tuple[int, ...] = (0,)) -> Cost:
    """Times the whole command, and takes the memory of each process that runs `program`."""
    peaks = folder / "peaks"
    peaks.write_text("")
    command = [*launcher, "time", "-q", "--format=%M", "--append", f"--output={peaks}", *program]
    environment = mpi_environment()
    start, cpu_before = time.perf_counter(), cpu_of_children()
    result = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    seconds = time.perf_counter() - start
    if result.returncode not in allowed:
        sys.exit(f"{result.stdout}\nbench: status {result.returncode} from {' '.join(command)}")
    return Cost(seconds, max(map(int, peaks.read_text().split())) * 1024 / MEGABYTE,
                cpu_of_children() - cpu_before)


def run_round(rmacheck: str, workload: Workload, native: list[str], program: list[str],
              parent: Path) -> Round:
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        launcher = workload.library.launcher(RANKS)
        record = [rmacheck, "record", *workload.options, "-o", "trace", "--", *launcher]
        return Round(
            native=measure(launcher, native, folder),
            unrecorded=measure(launcher, program, folder) if program != native else None,
            record=measure(record, program, folder),
            check=measure([], [rmacheck, "check", "--json", "report.json", "trace"], folder),
            events=json.loads((folder / "report.json").read_text())["stats"]["events"],
            trace_bytes=sum(file.stat().st_size for file in (folder / "trace").iterdir()))


def print_figures(workload: Workload, rounds: list[Round]) -> None:
    events = median(r.events for r in rounds)
    title = " ".join([workload.name, str(workload.size), *workload.options])
    if workload.instrumented:
        title += ", built with rmacheck cc"
    print(f"\n{title}, {workload.library.name}, {RANKS} ranks: {events:,.0f} events")
    print_figure("native time, s", [r.native.seconds for r in rounds])
    if workload.instrumented:
        print_figure("instrumented / native",
                     [r.unrecorded.seconds / r.native.seconds for r in rounds if r.unrecorded])
    print_figure("recording / native", [r.record.seconds / r.native.seconds for r in rounds],
                 workload.record_target)
    print_figure("checking / native", [r.check.seconds / r.native.seconds for r in rounds],
                 workload.check_target)
    print_figure("bytes per event", [r.trace_bytes / r.events for r in rounds],
                 workload.bytes_target)
    print_figure("native rank, peak MB", [r.native.megabytes for r in rounds])
    print_figure("recorder, extra peak MB",
                 [r.record.megabytes - r.native.megabytes for r in rounds],
                 workload.recorder_megabytes_target)
    print_figure("checker, peak MB", [r.check.megabytes for r in rounds],
                 workload.checker_megabytes_target)


def compare(rmacheck: str, workload: Workload, rounds: int, scale: float) -> None:
    if scale != 1:
        workload = Workload(workload.name, max(1, round(workload.size * scale)),
                            options=workload.options, instrumented=workload.instrumented,
                            library=workload.library)
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        program = Path(name, workload.name)
        source = Path(__file__).parent / "workloads" / f"{workload.name}.c"
        workload.library.build(source, program, "-g", "-O2")
        command = native = [str(program), str(workload.size)]
        if workload.instrumented:
            program = Path(name, "instrumented")
            workload.library.build(source, program, "-g", "-O2", rmacheck=Path(rmacheck))
            command = [str(program), str(workload.size)]
        print_figures(workload, [run_round(rmacheck, workload, native, command, Path(name))
                                 for _ in range(rounds)])
