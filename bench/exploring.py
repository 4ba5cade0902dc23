"""Measures the explorer beside SPIN and Rumur, on the same protocols."""

import sys
from dataclasses import dataclass

from bench.figures import print_figure
from bench.model_checkers import PEERS, Checker, Cost, measure, rmacheck, size_parameter

THREADS_TARGET = 1.7
THREADS_MODEL = ("mcs_lock", 12)
LIMIT_SECONDS = 60
# For choosing among the peers' settings.
TRIAL_SECONDS = 20
# A size is not tried if the growth so far puts it this far past the limit.
HOPELESS = 1.5


@dataclass(frozen=True)
class Protocol:
    name: str
    size: int
    # What the search for the largest size tries.
    peer_sizes: tuple[int, ...]
    own_sizes: tuple[int, ...]
    speed_target: float = 2


PROTOCOLS = (
    Protocol("mcs_lock", 9, tuple(range(8, 20)), tuple(range(11, 30)), speed_target=10),
    Protocol("refcount", 64, (64, 80, 96, 112, 128, 160, 192, 256),
             (256, 512, 768, 1024, 1536, 2048, 3072, 4096), speed_target=10),
    Protocol("aggregation", 20, (64, 128, 256, 512, 1024, 2048, 4095), (256, 1024, 2048, 4095),
             speed_target=10),
    Protocol("regcache", 8, tuple(range(7, 20)), tuple(range(7, 20)), speed_target=10),
    Protocol("ms_queue", 5, tuple(range(4, 15)), tuple(range(3, 15))),
    Protocol("independent", 32, (32, 64, 128, 255), (256, 1024, 4096)),
    Protocol("dissemination", 16, tuple(range(4, 33)), (16, 32)),
    Protocol("cohort_mcs", 3, tuple(range(2, 9)), tuple(range(2, 9))),
    Protocol("bakery", 4, tuple(range(3, 9)), tuple(range(3, 9))),
    Protocol("pipeline", 8, tuple(range(6, 30)), tuple(range(6, 30))),
)


def whole_search(checker: Checker, protocol: str, size: int) -> Cost:
    return measure(checker, protocol, size) or sys.exit(f"bench: {protocol} ran out of memory")


def fastest_peer(protocol: Protocol) -> str | None:
    best, limit = None, float(TRIAL_SECONDS)
    for name, checker in PEERS.items():
        cost = measure(checker, protocol.name, protocol.size, limit)
        if cost is not None and cost.wall_seconds < limit:
            best, limit = name, max(cost.wall_seconds, cost.cpu_seconds)
    return best


def compare(binary: str, protocol: Protocol, rounds: int) -> None:
    peer = fastest_peer(protocol)
    print(f"\n{protocol.name} {size_parameter(protocol.name)}={protocol.size}, one thread")
    if peer is None:
        print(f"  no peer ends within {TRIAL_SECONDS} s")
        return print_figure("rmacheck, CPU s", [
            whole_search(rmacheck(binary), protocol.name, protocol.size).cpu_seconds
            for _ in range(rounds)], at_most=TRIAL_SECONDS / protocol.speed_target)
    pairs = [(whole_search(PEERS[peer], protocol.name, protocol.size),
              whole_search(rmacheck(binary), protocol.name, protocol.size)) for _ in range(rounds)]
    print_figure(f"{peer}, CPU s", [theirs.cpu_seconds for theirs, _ in pairs])
    print_figure("rmacheck, CPU s", [ours.cpu_seconds for _, ours in pairs])
    print_figure("CPU, peer / rmacheck",
                 [theirs.cpu_seconds / ours.cpu_seconds for theirs, ours in pairs],
                 at_least=protocol.speed_target)
    print_figure(f"{peer}, peak MB", [theirs.megabytes for theirs, _ in pairs])
    print_figure("rmacheck, peak MB", [ours.megabytes for _, ours in pairs])
    print_figure("memory, rmacheck / peer",
                 [ours.megabytes / theirs.megabytes for theirs, ours in pairs], at_most=1)


def compare_threads(binary: str, rounds: int) -> None:
    pairs = [[whole_search(rmacheck(binary, threads), *THREADS_MODEL).wall_seconds
              for threads in (1, 2)] for _ in range(rounds)]
    print("\n{} N={}".format(*THREADS_MODEL))
    print_figure("-j 1, wall s", [one for one, _ in pairs])
    print_figure("-j 1 / -j 2", [one / two for one, two in pairs], at_least=THREADS_TARGET)


def largest_size(checker: Checker, protocol: str, sizes: tuple[int, ...]) -> str:
    best = f"less than {sizes[0]}"
    earlier = 0.0
    for size in sizes:
        cost = measure(checker, protocol, size, LIMIT_SECONDS)
        if cost is None:
            break
        best = f"{size} ({cost.wall_seconds:.1f} s, {cost.megabytes:.0f} MB)"
        if earlier > 1 and cost.wall_seconds ** 2 / earlier > HOPELESS * LIMIT_SECONDS:
            break
        earlier = cost.wall_seconds
    return best


def find_largest(binary: str, protocol: Protocol) -> None:
    print(f"\n{protocol.name}: the largest size tried that ends within {LIMIT_SECONDS} s")
    peer = fastest_peer(protocol) or "SPIN"
    for name, checker, sizes in ((peer, PEERS[peer], protocol.peer_sizes),
                                 ("rmacheck", rmacheck(binary), protocol.own_sizes)):
        print(f"  {name:<26}{largest_size(checker, protocol.name, sizes)}", flush=True)
