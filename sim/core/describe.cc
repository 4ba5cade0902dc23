#include "sim/core/describe.h"

#include <fmt/core.h>

#include "sim/rma/locks.h"

namespace rmacheck::sim {
namespace {

std::string NameOf(const State& state, ContextId window) {
  return fmt::format("window {}", WindowNumber(state, window));
}

const char* Name(LockMode mode) { return mode == LockMode::kExclusive ? "exclusive" : "shared"; }

void DescribeEpochs(const std::string& name, const Window& window, const WindowMember& side,
                    std::vector<Fact>& facts) {
  const auto add = [&](const CallInstance& since, const std::string& what) {
    facts.push_back({Topic::kEpoch, fmt::format("rank {} {} {}", side.rank, what, name), since});
  };
  if ((side.fence_asserts & flag::kNoSucceed) == 0) add(side.latest_fence, "is after a fence on");
  if (side.exposure) add(side.exposure->opened, "exposes");
  if (side.access) add(side.access->opened, "has an access epoch on");
  if (side.lock_all) add(side.lock_all->opened, "has a shared epoch to all ranks on");
  for (const auto& [target, link] : side.links) {
    if (!link.epoch) continue;
    add(link.epoch->opened, fmt::format("has its {} epoch to rank {} on", Name(link.epoch->mode),
                                        window.sides[target].rank));
  }
}

void DescribeLock(const std::string& name, const Window& window, Member target,
                  std::vector<Fact>& facts) {
  const WindowMember& owner = window.sides[target];
  for (const auto& [members, verb] :
       {std::pair(&owner.lock.holders, "holds"),
        std::pair(&owner.lock.waiting, "has operations waiting for")}) {
    for (const Member member : *members) {
      const LockEpoch& epoch = *EpochFor(window.sides[member], target);
      facts.push_back(
          {Topic::kLock,
           fmt::format("rank {} {} the lock ({}) of rank {} on {}", window.sides[member].rank, verb,
                       Name(epoch.mode), owner.rank, name),
           epoch.opened});
    }
  }
}

void DescribeLoans(const std::string& name, const WindowMember& side, std::vector<Fact>& facts) {
  const auto add = [&](std::int64_t begin, std::int64_t size, const CallInstance& since) {
    facts.push_back(
        {Topic::kOwner,
         fmt::format("{} borrows {} bytes at {:#x} of rank {}", name, size, begin, side.rank),
         since});
  };
  if (side.size > 0) add(side.base, side.size, *side.created);
  for (const auto& [begin, region] : side.regions) {
    if (!region.detached) add(begin, region.end - begin, region.lent);
  }
}

}  // namespace

// The predefined communicators take the first numbers.
std::int64_t WindowNumber(const State& state, ContextId window) {
  return window - std::ssize(state.processes);
}

std::vector<Fact> DescribeState(const State& state) {
  std::vector<Fact> facts;
  for (Rank rank = 0; rank < std::ssize(state.processes); ++rank) {
    const Memory& memory = state.processes[rank].memory;
    for (const auto& [address, block] : memory.blocks) {
      if (block.freed) continue;
      facts.push_back({Topic::kOwner,
                       fmt::format("rank {} owns {} bytes at {:#x}", rank, block.size, address),
                       block.allocated});
    }
    for (const Loan& loan : memory.loans) {
      const Window& window = state.windows.at(loan.window);
      if (window.symmetric()) continue;
      const std::string name = NameOf(state, loan.window);
      DescribeEpochs(name, window, window.sides[loan.member], facts);
      DescribeLock(name, window, loan.member, facts);
      DescribeLoans(name, window.sides[loan.member], facts);
    }
  }
  return facts;
}

Fact DescribePending(const State& state, const Access& access) {
  const ByteSet& bytes = access.bytes;
  std::string where =
      fmt::format("{} bytes at {:#x} of rank {}", bytes.size(), bytes.begin(), access.space);
  if (access.kind.role == Role::kFileData || access.kind.role == Role::kFileResize) {
    where = DescribeBytes(bytes.begin(), bytes.end()) + " of a file, until the next sync";
  } else if (access.space >= std::ssize(state.ranks)) {
    where = DescribeBytes(bytes.begin(), bytes.end()) + " of a shared window";
  }
  return {Topic::kPending,
          fmt::format("{} {} {}{}", access.place.who(), access.kind.writes ? "writes" : "reads",
                      access.kind.role == Role::kBuffer ? "its buffer, " : "", where),
          access.place};
}

}  // namespace rmacheck::sim
