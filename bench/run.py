"""Measures recording, checking and rerunning over a native run, and models beside their peers."""

import argparse
from pathlib import Path

from bench import exploring, growth, irregular, nwchem, own_mpi, recording, rerunning


def main() -> None:
    names = [*(each.name for each in recording.WORKLOADS),
             *(f"irregular/{each.name}" for each in irregular.WORKLOADS),
             *(each.name for each in exploring.PROTOCOLS),
             "irregular", "models", "threads", "explore", "own-mpi", "events", "distributed",
             "ranks", "passive", "nwchem"]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--rmacheck", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--generate", type=Path, default=Path("bazel-bin/bench/generate"),
                        help="the writer of large traces")
    parser.add_argument("--only", action="append", choices=list(dict.fromkeys(names)),
                        metavar="NAME", help="what to run (default: all): %(choices)s")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each (default: 3)")
    parser.add_argument("--scale", type=float, default=1,
                        help="a factor on the workloads' sizes; their targets apply only at 1")
    parser.add_argument("--largest", action="store_true",
                        help="instead, find the largest N that each model checker ends in 60 s")
    options = parser.parse_args()
    if options.rounds < 1 or options.scale <= 0:
        parser.error("--rounds and --scale must be positive")

    binary = str(options.rmacheck.resolve())
    chosen = options.only or names
    protocols = [each for each in exploring.PROTOCOLS if {each.name, "models"} & set(chosen)]
    if options.largest:
        for protocol in protocols:
            exploring.find_largest(binary, protocol)
        return
    print(f"Medians of {options.rounds} rounds, with their ranges")
    for workload in recording.WORKLOADS:
        if workload.name in chosen:
            recording.compare(binary, workload, options.rounds, options.scale)
    for program in irregular.WORKLOADS:
        if {f"irregular/{program.name}", "irregular"} & set(chosen):
            irregular.compare(binary, program, options.rounds, options.scale)
    if "passive" in chosen:
        irregular.share(binary, options.rounds, options.scale)
    if "nwchem" in chosen:
        nwchem.compare(binary, options.rounds)
    for protocol in protocols:
        exploring.compare(binary, protocol, options.rounds)
    if "threads" in chosen:
        exploring.compare_threads(binary, options.rounds)
    if "explore" in chosen:
        rerunning.compare(binary, options.rounds)
    if "own-mpi" in chosen:
        own_mpi.compare(binary, options.rounds)
    growth.measure_all(binary, str(options.generate.resolve()), chosen, options.scale,
                       options.rounds)


if __name__ == "__main__":
    main()
