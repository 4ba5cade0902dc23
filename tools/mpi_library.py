"""The MPI libraries that the tests and the benchmarks build and run programs with."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class MpiLibrary:
    name: str  # The suffix of Debian's commands.

    @property
    def installed(self) -> bool:
        return shutil.which(f"mpicc.{self.name}") is not None

    @cached_property
    def version(self) -> str:
        """Such as "4.0.2", as the launcher gives it. The library must be installed."""
        banner = subprocess.run([f"mpiexec.{self.name}", "--version"], capture_output=True,
                                text=True).stdout
        found = re.search(r"\d+\.\d+[\w.]*", banner)
        return found[0] if found else "of an unknown version"

    def compiler(self, source: Path) -> str:
        return f"{'mpicxx' if source.suffix == '.cc' else 'mpicc'}.{self.name}"

    def build(self, source: Path, program: Path, *flags: str, rmacheck: Path | None = None) -> None:
        """With `rmacheck`, the program is instrumented."""
        command = [self.compiler(source), str(source), "-o", str(program), *flags]
        subprocess.run(([str(rmacheck), "cc"] if rmacheck else []) + command, check=True)

    def launcher(self, ranks: int) -> list[str]:
        return [f"mpiexec.{self.name}", "-n", str(ranks)]


class OpenShmem(MpiLibrary):
    """The one that comes with Open MPI."""

    def compiler(self, source: Path) -> str:
        return "oshc++" if source.suffix == ".cc" else "oshcc"

    def launcher(self, ranks: int) -> list[str]:
        return ["oshrun", "-n", str(ranks)]


OPEN_SHMEM = OpenShmem("openmpi")
MPICH = MpiLibrary("mpich")
OPEN_MPI = MpiLibrary("openmpi")


def mpi_environment() -> dict[str, str]:
    """The current environment, over the settings of mpi.env."""
    lines = Path(__file__).with_name("mpi.env").read_text().splitlines()
    settings = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    return settings | dict(os.environ)
