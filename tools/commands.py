"""Runs the programs that the other tools ask things of."""

import os
import subprocess
from pathlib import Path

BUILD_OPTIONS = ["--config=ci"] if "RMACHECK_CI" in os.environ else []


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE,
                          text=True).stdout.strip()


def bazel(*arguments: str) -> str:
    return output_of("bazel", *arguments, "--noshow_progress")
