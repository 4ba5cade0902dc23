"""Runs every linter over the given files and folders, or over the whole project."""

import os
import subprocess
import sys

from tools.commands import output_of
from tools.tidy import clang_tidy

# These programs are faulty on purpose, and tests read their line numbers and markers.
FIXTURES = ("tests/end_to_end/cases/", "tests/end_to_end/programs/", "bench/workloads/")


def project_files(paths: list[str]) -> list[str]:
    listed = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                       *paths)
    return [name for name in listed.split("\0")
            if os.path.isfile(name) and not name.startswith(FIXTURES)]


def is_shell_script(name: str) -> bool:
    with open(name, "rb") as file:
        first_line = file.readline().strip()
    return first_line.startswith(b"#!") and first_line.endswith(b"sh")


def passes(command: list[str], files: list[str]) -> bool:
    return not files or subprocess.run(command + files).returncode == 0


def main() -> int:
    files = project_files(sys.argv[1:])
    python = [name for name in files if name.endswith(".py")]
    results = {
        "clang-format": passes(["clang-format", "--dry-run", "--Werror"],
                               [name for name in files if name.endswith((".c", ".cc", ".h"))]),
        "shellcheck": passes(["shellcheck"], list(filter(is_shell_script, files))),
        # Only Debian's own Node.js finds Debian's modules by itself.
        "eslint": passes(["env", "NODE_PATH=/usr/share/nodejs", "eslint", "--format=unix"],
                         [name for name in files if name.endswith(".js")]),
        "flake8": passes(["flake8", "--max-line-length=100"], python),
        "mypy": passes(["mypy", "--strict", "--explicit-package-bases"],
                       [name for name in python if not name.startswith("tests/")]),
        "clang-tidy": clang_tidy([name for name in files if name.endswith(".cc")]),
    }
    for linter, passed in results.items():
        print(f"{linter}: {'ok' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
