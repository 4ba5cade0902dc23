"""Measures how checking grows with events and ranks, on the traces that bench/generate writes."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.figures import print_figure
from bench.recording import measure
from tools.mpi_library import OPEN_MPI

FEW_RANKS = 16
MANY_RANKS = 16_384
MANY_EVENTS = 100_000_000
# A check must fit the usual limit on open files. Its status is left to the report.
LIMITED = ["sh", "-c", 'ulimit -n 1024; "$@"; true', "sh"]


@dataclass(frozen=True)
class Check:
    seconds: float
    megabytes: float
    events: int


@dataclass(frozen=True)
class Bench:
    rmacheck: str
    generate: str
    folder: Path
    scale: float

    def check(self, pattern: str, ranks: int, events: int, race: bool = False,
              options: tuple[str, ...] = (), launcher: list[str] = LIMITED) -> Check:
        size = max(round(events * self.scale), 64 * ranks)
        subprocess.run([self.generate, "trace", pattern, str(ranks), str(size),
                        *(["race"] if race else [])], cwd=self.folder, check=True)
        command = [self.rmacheck, "check", *options, "--json", "report.json", "trace"]
        cost = measure(launcher, command, self.folder)
        shutil.rmtree(self.folder / "trace")
        report = json.loads((self.folder / "report.json").read_text())
        kinds = {finding["kind"] for finding in report["findings"]}
        if (kinds != {"rma-race"}) if race else (report["verdict"] != "clean"):
            raise SystemExit(f"bench: {pattern} on {ranks} ranks: {report['verdict']} {kinds}")
        return Check(cost.seconds, cost.megabytes, report["stats"]["events"])

    def tenfold(self, pattern: str, ranks: int, events: int, memory_target: float | None) -> None:
        small, large = (self.check(pattern, ranks, size) for size in (events // 10, events))
        print(f"\n{pattern}, {ranks} ranks: {large.events:,} events in {large.seconds:.2f} s")
        print_figure("time for 10 times the size", [large.seconds / small.seconds], 12)
        print_figure("memory, likewise", [large.megabytes / small.megabytes], memory_target)

    def widen(self, pattern: str, ranks: int, events: int, has_targets: bool = True) -> None:
        narrow = self.check(pattern, FEW_RANKS, events // 10)
        wide = self.check(pattern, ranks, events)
        racy = self.check(pattern, ranks, events, race=True)
        print(f"\n{pattern}, {ranks:,} ranks: {wide.events:,} events in {wide.seconds:.1f} s")
        print_figure(f"time an event / {FEW_RANKS} ranks'",
                     [wide.seconds / wide.events / (narrow.seconds / narrow.events)],
                     3 if has_targets else None)
        print_figure("time an event, microseconds", [1e6 * wide.seconds / wide.events])
        print_figure("with a race / without", [racy.seconds / wide.seconds])
        print_figure("checker, peak MB", [max(wide.megabytes, racy.megabytes)],
                     4000 if has_targets else None)

    def compare_threads(self, rounds: int) -> None:
        def seconds(threads: str) -> float:
            return self.check("fences", FEW_RANKS, 20_000_000, options=("-j", threads)).seconds

        print(f"\nfences, {FEW_RANKS} ranks")
        print_figure("speed with -j 2 / -j 1", [seconds("1") / seconds("2") for _ in range(rounds)],
                     at_least=1.7)

    def distribute(self) -> None:
        alone = self.check("one-epoch", FEW_RANKS, 8_000_000, options=("-j", "1"))
        print(f"\none-epoch, {FEW_RANKS} ranks: {alone.events:,} events in {alone.seconds:.1f} s")
        print_figure("one process, peak MB", [alone.megabytes])
        for count in 2, 8:
            shared = self.check("one-epoch", FEW_RANKS, 8_000_000, options=("--distributed",),
                                launcher=OPEN_MPI.launcher(count))
            print_figure(f"largest of {count}, peak MB", [shared.megabytes])
            print_figure(f"speed with {count} / with one", [alone.seconds / shared.seconds])


def measure_all(rmacheck: str, generate: str, parts: list[str], scale: float,
                rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        bench = Bench(rmacheck, generate, Path(name), scale)
        if "events" in parts:
            for pattern in "fences", "group-atomics":
                bench.tenfold(pattern, FEW_RANKS, 20_000_000, memory_target=1.5)
            bench.tenfold("regions", 2, 6_000_000, memory_target=None)
            bench.tenfold("requests", 2, 4_000_000, memory_target=None)
            bench.tenfold("columns", 2, 2_000_000_000, memory_target=None)
            bench.compare_threads(rounds)
        if "distributed" in parts:
            bench.distribute()
        if "ranks" in parts:
            for pattern in "aggregation", "group-atomics", "halo-with-barriers", "halo":
                bench.widen(pattern, MANY_RANKS, MANY_EVENTS)
            bench.widen("all-to-all-atomics", 1024, MANY_EVENTS // 10, has_targets=False)
