"""Runs one protocol at one size under rmacheck, SPIN or Rumur, on one thread."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.figures import MEGABYTE

FOLDER = Path(__file__).parent
TIMED_OUT = 124  # The status of timeout(1).
# GNU time counts in hundredths.
LEAST_SECONDS = 0.01


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Search:
    command: list[str]
    proof: str  # What it prints when it has seen every state and found nothing.
    shortfalls: tuple[str, ...] = ()  # What it prints besides when it has not.


Checker = Callable[[str, int, Path], Search]


def size_parameter(protocol: str) -> str:
    """The queue keeps its two ranks, and the cohort lock its two nodes."""
    return {"ms_queue": "ROUNDS", "cohort_mcs": "PER"}.get(protocol, "N")


def prepare(command: list[str], folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def spin(table_bits: int, *defines: str) -> Checker:
    def checker(protocol: str, size: int, folder: Path) -> Search:
        (folder / "model.pml").write_text((FOLDER / "peers" / f"{protocol}.pml").read_text())
        prepare(["spin", f"-D{size_parameter(protocol)}={size}", "-a", "model.pml"], folder)
        prepare(["gcc", "-O3", "-w", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK", "-DMEMLIM=8000",
                 *defines, "-o", "pan", "pan.c"], folder)
        return Search(["./pan", "-n", "-m10000", f"-w{table_bits}"], "errors: 0",
                      ("MEMLIM", "out of memory", "max search depth too small"))
    return checker


def rumur(*options: str) -> Checker:
    def checker(protocol: str, size: int, folder: Path) -> Search:
        text = (FOLDER / "peers" / f"{protocol}.m").read_text()
        constant = f"const {size_parameter(protocol)}:"
        (folder / "model.m").write_text(text.replace(f"{constant} 3;", f"{constant} {size};"))
        # These models end, which Rumur would call a deadlock.
        prepare(["rumur", "--threads", "1", "--deadlock-detection", "off", "--scalarset-schedules",
                 "off", "--symmetry-reduction", "heuristic", "--counterexample-trace", "off",
                 *options, "--output", "model.c", "model.m"], folder)
        prepare(["gcc", "-O3", "-w", "-std=c11", "-mcx16", "-o", "model", "model.c", "-lpthread"],
                folder)
        return Search(["./model"], "No error found")
    return checker


PEERS = {"SPIN": spin(20), "SPIN -w24": spin(24), "SPIN -DHC4": spin(22, "-DHC4"),
         "Rumur": rumur(), "Rumur, unpacked": rumur("--pack-state", "off")}


def rmacheck(binary: str, threads: int = 1) -> Checker:
    def checker(protocol: str, size: int, _: Path) -> Search:
        model = (FOLDER / "models" / f"{protocol}.rma").resolve()
        return Search([binary, "check", "-j", str(threads), str(model),
                       "-D", f"{size_parameter(protocol)}={size}"], "rmacheck: clean")
    return checker


def measure(checker: Checker, protocol: str, size: int, limit_seconds: float = 0) -> Cost | None:
    """Leaves out the generating and compiling of a peer. None if a limit ends the search."""
    with tempfile.TemporaryDirectory(prefix="rmacheck-bench-") as name:
        folder = Path(name)
        search = checker(protocol, size, folder)
        result = subprocess.run(
            ["timeout", str(limit_seconds), "time", "--format=%U %S %e %M", "--output=cost",
             *search.command], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True)
        if result.returncode == TIMED_OUT or any(map(result.stdout.count, search.shortfalls)):
            return None
        if result.returncode != 0 or search.proof not in result.stdout:
            sys.exit(f"{result.stdout}\nbench: no proof from {' '.join(search.command)}")
        user, system, wall, kilobytes = map(float, (folder / "cost").read_text().split())
        return Cost(max(user + system, LEAST_SECONDS), wall, kilobytes * 1024 / MEGABYTE)
