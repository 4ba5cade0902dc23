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
def bundle():
    """The folder that it unpacks into, with a space in its path."""
    archive = write_bundle(Path(SCRATCH.name))
    with tarfile.open(archive) as packed:
        packed.extractall(Path(SCRATCH.name, "at the site"))
    return Path(SCRATCH.name, "at the site", archive.name.removesuffix(".tar.gz"))


def build_bundle(prefix, wrapper, **variables):
    subprocess.run([bundle() / "build", prefix, wrapper], env=os.environ | variables, check=True)
    return prefix
