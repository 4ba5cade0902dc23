"""Measures the time that `explore` takes for a schedule, over one native launch of the program."""

import json
import tempfile
from pathlib import Path
from statistics import median

from bench.figures import print_figure
from bench.recording import measure
from tools.mpi_library import MPICH, OPEN_MPI, MpiLibrary

RANKS = 3
TARGET = 1.5
NATIVE_LAUNCHES = 5
EXAMPLES = Path(__file__).parent.parent / "examples"
# With the most deviations: the whole search of the lock takes minutes.
PROGRAMS = (("refcount", 3), ("mcs_lock", 2))


def compare_on(rmacheck: str, library: MpiLibrary, name: str, bound: int, rounds: int) -> None:
    native: list[float] = []
    explored: list[float] = []
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as scratch:
        folder = Path(scratch)
        library.build(EXAMPLES / f"{name}.c", folder / name, "-g", "-O2")
        command = [*library.launcher(RANKS), f"./{name}"]
        explore = [rmacheck, "explore", "-j", "1", "--bound", str(bound), "--json", "report.json"]
        for _ in range(rounds):
            native.append(median(measure([], command, folder).seconds
                                 for _ in range(NATIVE_LAUNCHES)))
            seconds = measure([], [*explore, "--", *command], folder).seconds
            schedules = json.loads((folder / "report.json").read_text())["stats"]["executions"]
            explored.append(seconds / schedules)
    print(f"\nexplore {name}, {library.name}, {RANKS} ranks: {schedules} schedules")
    print_figure("native launch, s", native)
    print_figure("schedule / native", [each / one for each, one in zip(explored, native)], TARGET)


def compare(rmacheck: str, rounds: int) -> None:
    for library in OPEN_MPI, MPICH:
        for name, bound in PROGRAMS:
            compare_on(rmacheck, library, name, bound, rounds)
