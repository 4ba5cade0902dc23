"""What the tests of sites need, each made once: conda-forge's programs, and the source bundle."""

import os
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from tools.source_bundle import write_bundle

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rmacheck-sites"
SCRATCH = tempfile.TemporaryDirectory(prefix="rmacheck-sites-")


@cache
def conda_prefix(*packages):
    prefix = CACHE / "_".join(packages).replace("=", "-")
    if not (prefix / "complete").exists():
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                        "--override-channels", "--channel", "conda-forge", *packages], check=True)
        (prefix / "complete").touch()
    return prefix


@cache
def s390x_mpich():
    """A root folder with Debian's MPICH for s390x, which apt fetches without installing it."""
    root = CACHE / "s390x-mpich"
    if (root / "complete").exists():
        return root
    for name in "lists", "archives":
        (root / name / "partial").mkdir(parents=True, exist_ok=True)
    (root / "status").touch()
    settings = {"APT::Architecture": "s390x", "APT::Architectures": "s390x", "Dir::Cache": root,
                "Dir::State::Lists": root / "lists", "Dir::State::Status": root / "status",
                "Dir::Cache::Archives": root / "archives"}
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    for words in (["update"], ["download", "libmpich-dev"],
                  ["install", "--download-only", "--no-install-recommends", "libmpich12"]):
        subprocess.run([*apt, *words], cwd=root / "archives", check=True)
    for package in (root / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    (root / "complete").touch()
    return root


@cache
def bundle():
    """The folder that it unpacks into, with a space in its path."""
    archive = write_bundle(Path(SCRATCH.name))
    with tarfile.open(archive) as packed:
        packed.extractall(Path(SCRATCH.name, "at the site"))
    return Path(SCRATCH.name, "at the site", archive.name.removesuffix(".tar.gz"))


def build_bundle(prefix, wrapper, **variables):
    subprocess.run([bundle() / "build", prefix, wrapper], env=os.environ | variables, check=True)
    return prefix
