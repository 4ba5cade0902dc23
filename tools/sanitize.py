"""Runs the tests, or the fuzzers, on a build with Clang's sanitizers."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.commands import bazel, output_of

CACHE = Path.home() / ".cache/rmacheck-sanitized"
TIMEOUT = "--test_timeout=3600"
# It would preload a sanitized recorder.
PRELOADING = "//tests/recorder:recorder_test"
# The tests of the code that starts threads.
PARALLEL = ["//tests/checker:checker_test", "//tests/checker:conform_test",
            "//tests/checker/models:explore_test", "//tests/traces:formats_test",
            "//tests/recorder:biased_lock_test", "//tests/end_to_end:search_test",
            "//tests/end_to_end:distributed_test", "//tests/end_to_end:damage_test"]


def sanitized(kind: str, verb: str, *arguments: str) -> list[str]:
    """A Bazel command that leaves the usual build as it is."""
    return ["bazel", f"--output_base={CACHE / kind}", verb, f"--config={kind}", *arguments]


def build(kind: str, package: str, name: str) -> Path:
    subprocess.run(sanitized(kind, "build", f"//{package}:{name}"), check=True)
    return Path(output_of(*sanitized(kind, "info", "bazel-bin")), package, name)


def test(kind: str, targets: list[str], tbb: str) -> bool:
    """Scripts get a sanitized command beside the usual recorder, which can be preloaded."""
    prefix = CACHE / f"{kind}-installation"
    output_of("tools/install", "bazel-bin", prefix)
    shutil.copyfile(build(kind, "cli", "rmacheck"), prefix / "bin/rmacheck")
    # A test may well expect the command to fail, so its status proves nothing.
    reports = CACHE / f"{kind}-reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    options = ["--keep_going", "--nocache_test_results", TIMEOUT, "--test_env=SANITIZED=1",
               f"--test_env=LD_LIBRARY_PATH={tbb}", f"--sandbox_writable_path={reports}",
               *(f"--test_env={name}SAN_OPTIONS=log_path={reports}/report" for name in "AT")]
    commands = {"cc_test": sanitized(kind, "test"),
                "sh_test": ["bazel", "test", f"--test_env=RMACHECK={prefix}/bin/rmacheck"]}
    passed = True
    for rule, command in commands.items():
        if tests := bazel("query", f"kind({rule}, {' + '.join(targets)}) - {PRELOADING}").split():
            passed &= subprocess.run(command + options + tests).returncode == 0
    for report in sorted(reports.iterdir()):
        print(report.read_text(errors="replace"))
        passed = False
    return passed


def fuzz(readers: list[str], seconds: int) -> bool:
    fuzzer = build("address", "tests/fuzz", "fuzzer")
    passed = True
    listed = subprocess.run([fuzzer], capture_output=True, text=True).stdout.split()
    for reader in readers or listed:
        corpus = CACHE / "corpus" / reader
        corpus.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
            settings = os.environ | {"FUZZ_READER": reader, "TEST_TMPDIR": scratch + "/"}
            subprocess.run([fuzzer], env=settings | {"FUZZ_SEEDS": str(corpus)}, check=True)
            # With so much code, the entropic schedule takes more time than the readers.
            command = [str(fuzzer), f"-max_total_time={seconds}", "-timeout=20", "-max_len=40000",
                       "-entropic=0", "-rss_limit_mb=4000", f"-artifact_prefix={corpus}-",
                       str(corpus)]
            passed &= subprocess.run(command, env=settings).returncode == 0
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev")
    verbs = parser.add_subparsers(dest="verb", required=True)
    tests = verbs.add_parser("sanitize")
    tests.add_argument("kind", choices=["address", "thread"])
    tests.add_argument("--tbb", default="/usr/lib", metavar="DIR",
                       help="the folder of a oneTBB that was built with the same sanitizer")
    tests.add_argument("target", nargs="*")
    fuzzers = verbs.add_parser("fuzz")
    fuzzers.add_argument("--seconds", type=int, default=600, help="for each reader")
    fuzzers.add_argument("reader", nargs="*")
    options = parser.parse_args()
    if options.verb == "fuzz":
        return 0 if fuzz(options.reader, options.seconds) else 1
    everything = PARALLEL if options.kind == "thread" else ["//tests/..."]
    targets = options.target or everything
    return 0 if test(options.kind, targets, os.path.abspath(options.tbb)) else 1


if __name__ == "__main__":
    sys.exit(main())
