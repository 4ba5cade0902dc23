"""Measures rmacheck's own MPI: its schedules against the launcher's, -j 2, and many ranks."""

import json
import tempfile
from pathlib import Path

from bench.figures import print_figure
from bench.recording import measure
from tools.mpi_library import MPICH, OPEN_MPI, MpiLibrary

BENCH = Path(__file__).parent
PROGRAMS = (BENCH.parent / "examples/mcs_lock.c", 3), (BENCH / "workloads/wildcards.c", 8)
TARGET = 500
TARGET_OF_TWO = 1.8
# The launcher would take an hour over a whole search.
LAUNCHES = 30
INCONCLUSIVE = 3
MANY_RANKS = 4096
MOST_SECONDS = 60
MOST_MEGABYTES = 4000


def explore(rmacheck: str, words: list[str], folder: Path) -> tuple[int, float, float]:
    """Returns the schedules, the CPU seconds of all processes, and the wall time."""
    cost = measure([], [rmacheck, "explore", "--json", "report.json", *words], folder,
                   allowed=(0, INCONCLUSIVE))
    report = json.loads((folder / "report.json").read_text())
    return report["stats"]["executions"], cost.cpu_seconds, cost.seconds


def compare_on(rmacheck: str, library: MpiLibrary, source: Path, ranks: int, rounds: int) -> None:
    own: list[float] = []
    launched: list[float] = []
    speed_of_two: list[float] = []
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as scratch:
        folder = Path(scratch)
        library.build(source, folder / "app", "-g", "-O2")
        on_own = ["-n", str(ranks), "--", "./app"]
        on_real = ["--runs", str(LAUNCHES), "--", *library.launcher(ranks), "./app"]
        for _ in range(rounds):
            schedules, cpu_seconds, _ = explore(rmacheck, ["-j", "1", *on_real], folder)
            launched.append(schedules / cpu_seconds)
            schedules, cpu_seconds, seconds = explore(rmacheck, ["-j", "1", *on_own], folder)
            own.append(schedules / cpu_seconds)
            speed_of_two.append(seconds / explore(rmacheck, ["-j", "2", *on_own], folder)[2])
    print(f"\nexplore -n {ranks} {source.stem}, built for {library.name}: {schedules} schedules")
    print_figure("launcher, per CPU s", launched)
    print_figure("own MPI, per CPU s", own)
    print_figure("own MPI / launcher", [a / b for a, b in zip(own, launched)], at_least=TARGET)
    print_figure("speed with -j 2", speed_of_two, at_least=TARGET_OF_TWO)


def measure_many_ranks(rmacheck: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as scratch:
        folder = Path(scratch)
        OPEN_MPI.build(BENCH / "workloads/irregular/hash.c", folder / "app", "-g", "-O2")
        costs = [measure([], [rmacheck, "run", "-n", str(MANY_RANKS), "--", "./app", "5"], folder)
                 for _ in range(rounds)]
    print(f"\nrun -n {MANY_RANKS} hash 5")
    print_figure("wall time, s", [cost.seconds for cost in costs], MOST_SECONDS)
    print_figure("peak MB", [cost.megabytes for cost in costs], MOST_MEGABYTES)


def compare(rmacheck: str, rounds: int) -> None:
    for library in OPEN_MPI, MPICH:
        for source, ranks in PROGRAMS:
            compare_on(rmacheck, library, source, ranks, rounds)
    measure_many_ranks(rmacheck, rounds)
