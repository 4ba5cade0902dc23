"""Packs the source bundle: the sources of all that runs at a site, and a script to build them.

Bazel says which files those are and how it compiles them, so that there is no second list.
"""

import io
import json
import re
import tarfile
from pathlib import Path

from tools.commands import bazel

# By the name that tools/bundle/build knows them under. `{abi}` is any that Bazel has found.
PRODUCTS = {
    "command": "//cli:rmacheck-site",
    "preload": "//recorder:librmacheck.so",
    "recorder": "//recorder:librmacheck_{abi}.so",
    "shmem": "//recorder:librmacheck_shmem.so",
    "player": "//launch/player:rmacheck-player",
    "constants": "//launch/player:constants_{abi}.so",
    "runtime": "//recorder/instrument:runtime",
    "plugin": "//recorder/instrument:loop_ranges.so",
}
OTHER_FILES = ["LICENSE"] + [f"recorder/instrument/files/{name}"
                             for name in ("gcc.specs", "rmacheck.h", "rmacheck.f90")]
# Header-only libraries that a site may lack, from this machine's Debian packages.
BORROWED = {"libcli11-dev": "CLI", "libfmt-dev": "fmt", "libxxhash-dev": "xxhash.h"}
CODE_FLAG = re.compile(r"-f(?!random-seed|no-canonical|stack-protector|PIC)[\w=-]+$")


def units_of(target: str) -> list[str]:
    """Each source, followed by its flags."""
    query = bazel("aquery", "--output=jsonproto", "--include_artifacts=false",
                  f"mnemonic(CppCompile, deps({target}))")
    commands = [action["arguments"] for action in json.loads(query)["actions"]]
    units = {" ".join([words[words.index("-c") + 1], *filter(CODE_FLAG.match, words)])
             for words in commands}
    return sorted(unit for unit in units if not unit.startswith("external/"))


def sources_of(targets: list[str]) -> list[str]:
    labels = bazel("query", f"kind('source file', deps({' + '.join(targets)}))").split()
    return [label[2:].replace(":", "/") for label in labels if label.startswith("//")]


def version() -> str:
    found = re.search(r'"([\d.]+)"', Path("traces/version.h").read_text())
    assert found is not None
    return found[1]


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def write_bundle(folder: Path) -> Path:
    abi = re.findall(r"librmacheck_(\w*mpi\w*)\.so", bazel("query", "//recorder:all"))[0]
    targets = {name: target.format(abi=abi) for name, target in PRODUCTS.items()}
    root = f"rmacheck-site-{version()}"
    path = folder / f"{root}.tar.gz"
    with tarfile.open(path, "w:gz", dereference=True) as bundle:
        def add(source: str, name: str) -> None:
            bundle.add(source, f"{root}/{name}", filter=anonymous)

        for source in sorted({*sources_of(list(targets.values())), *OTHER_FILES}):
            add(source, source)
        for name in "build", "README":
            add(f"tools/bundle/{name}", name)
        for package, headers in BORROWED.items():
            add(f"/usr/include/{headers}", f"third_party/{headers}")
            add(f"/usr/share/doc/{package}/copyright", f"third_party/{package}.copyright")
        for name, target in targets.items():
            text = "".join(unit + "\n" for unit in units_of(target)).encode()
            member = tarfile.TarInfo(f"{root}/units/{name}")
            member.size, member.mtime = len(text), int(Path("LICENSE").stat().st_mtime)
            bundle.addfile(member, io.BytesIO(text))
    return path
