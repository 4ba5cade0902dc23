"""Runs clang-tidy over many sources.

Most of its time goes on the standard headers, so it reads several sources as one. Such a batch
can fail for no fault of theirs, when two use one name, so then its halves are checked.
"""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tools.commands import BUILD_OPTIONS, bazel

GCC_ONLY_FLAGS = {"-fno-canonical-system-headers", "-fno-gnu-unique", "-Werror"}
LARGEST_BATCH = 16
# The packages within each of these can be read as one.
WHOLE_FOLDERS = "checker", "cli", "launch", "report"
OWN_FILE_FLAGS = re.compile(r"^(-c|-o|-MD|-MF|-frandom-seed=.*|.*\.(cc|o|d))$")
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(
    r"^(?:(?:class|struct|enum class|enum|using) (\w+)(?!\w|::)|[\w\[].*?(\w+)(?:\(|\[| =| ?\{))",
    re.MULTILINE)


@dataclass
class Batch:
    flags: list[str]
    package: str
    sources: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def write_compile_commands(folder: str) -> dict[str, list[str]]:
    """Writes compile_commands.json, which editors use too. Returns each source's command."""
    query = bazel("aquery", "--output=jsonproto", "--include_artifacts=false",
                  "mnemonic(CppCompile, //...)")
    commands = {}
    for action in json.loads(query)["actions"]:
        arguments = [word for word in action["arguments"]
                     if word not in GCC_ONLY_FLAGS and not word.endswith('="redacted"')]
        # What is compiled once for each MPI library is linted once.
        commands[arguments[arguments.index("-c") + 1]] = arguments
    Path("compile_commands.json").write_text(json.dumps(
        [{"directory": folder, "file": source, "arguments": arguments}
         for source, arguments in commands.items()], indent=1))
    return commands


def private_names(source: str) -> set[str]:
    text = Path(source).read_text()
    names = {"".join(groups) for part in PRIVATE_PART.findall(text)
             for groups in DECLARED_NAME.findall(part)}
    macros_and_main = re.findall(r"^#define (\w+)|int (main)\(", text, re.MULTILINE)
    return {name for name in names if not name.isupper()} | set(map("".join, macros_and_main))


def form_batches(sources: list[str], commands: dict[str, list[str]]) -> list[Batch]:
    batches: list[Batch] = []
    for source in sources:
        command = commands.get(source, ["c++", "-std=c++20", "-I."])
        flags = [word for word in command[1:] if not OWN_FILE_FLAGS.match(word)]
        top = Path(source).parts[0]
        package = top if top in WHOLE_FOLDERS else str(Path(source).parent)
        names = private_names(source)
        batch = next((each for each in batches
                      if (each.flags, each.package) == (flags, package)
                      and len(each.sources) < LARGEST_BATCH and not each.names & names), None)
        if batch is None:
            batches.append(batch := Batch(flags, package))
        batch.sources.append(source)
        batch.names |= names
    return batches


def complaints(sources: list[str], flags: list[str], folder: str) -> str:
    others = [word for source in sources[1:] for word in ("-include", source)]
    result = subprocess.run(
        ["clang-tidy", "--quiet", f"--config-file={Path('.clang-tidy').resolve()}", sources[0],
         "--", *flags, *others],
        cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if result.returncode == 0 else result.stdout or "clang-tidy failed"


def complaints_of_fewest(sources: list[str], flags: list[str], folder: str) -> str:
    text = complaints(sources, flags, folder)
    if len(sources) == 1 or not text:
        return text
    middle = len(sources) // 2
    return "".join(complaints_of_fewest(half, flags, folder)
                   for half in (sources[:middle], sources[middle:]))


def clang_tidy(sources: list[str]) -> bool:
    if not sources:
        return True
    # The build provides generated headers, and the folder that the commands run in.
    if subprocess.run(["bazel", "build", *BUILD_OPTIONS, "//..."]).returncode != 0:
        return False
    folder = bazel("info", "execution_root").strip()

    def check(batch: Batch) -> bool:
        text = complaints_of_fewest(batch.sources, batch.flags, folder)
        print(text, end="", flush=True)
        return not text

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, form_batches(sources, write_compile_commands(folder)))))
