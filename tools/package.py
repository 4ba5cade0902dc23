"""Writes the packages: a .deb, a tarball that works anywhere it is unpacked, and the source bundle.

Usage: python3 -m tools.package FOLDER
"""

import platform
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.commands import output_of
from tools.source_bundle import anonymous, version, write_bundle

CONTROL = """\
Package: rmacheck
Version: {version}
Architecture: {architecture}
Maintainer: The rmacheck project
Section: devel
Priority: optional
Installed-Size: {kilobytes}
Depends: {depends}
Recommends: libmpich-dev | libopenmpi-dev
Description: checker of one-sided MPI and MPI-IO programs
 It records a run, checks it and its other schedules against MPI's memory
 model, and names the source lines that race.
"""


def dependencies_of(prefix: Path, scratch: Path) -> str:
    # The tool insists on a source package's folder.
    (scratch / "debian").mkdir()
    (scratch / "debian/control").write_text("")
    files = [prefix / "bin/rmacheck", *prefix.glob("lib/*.so"), *prefix.glob("lib/*/lib*.so")]
    found = output_of("dpkg-shlibdeps", "-O", "--warnings=0", *files, folder=scratch)
    return found.removeprefix("shlibs:Depends=")


def write_binaries(built: Path, folder: Path) -> list[Path]:
    """`built` is Bazel's output folder."""
    release = version()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "root")
        prefix = root / "usr"
        output_of("tools/install", built, prefix)

        tarball = folder / f"rmacheck-{release}-{platform.machine()}.tar.gz"
        with tarfile.open(tarball, "w:gz", compresslevel=6) as archive:
            archive.add(prefix, f"rmacheck-{release}", filter=anonymous)

        architecture = output_of("dpkg", "--print-architecture")
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN").chmod(0o755)
        (root / "DEBIAN/control").write_text(CONTROL.format(
            version=release, architecture=architecture,
            depends=dependencies_of(prefix, Path(name)),
            kilobytes=sum(file.lstat().st_size for file in prefix.rglob("*")) // 1024))
        deb = folder / f"rmacheck_{release}_{architecture}.deb"
        output_of("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, deb)
        return [deb, tarball]


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    print(*write_binaries(Path("bazel-bin"), folder), write_bundle(folder), sep="\n")


if __name__ == "__main__":
    main()
