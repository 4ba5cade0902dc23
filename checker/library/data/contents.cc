#include "checker/library/data/contents.h"

#include <fmt/core.h>

#include "sim/core/describe.h"
#include "sim/rma/elements.h"
#include "traces/basic_type.h"

namespace rmacheck::bytes {
namespace {

// Nothing is followed of a call, or a region, that is larger.
constexpr std::int64_t kLargest = 1 << 28;

}  // namespace

void Contents::Store::Write(std::int64_t address, std::string_view data) {
  bytes.Write(address, data);
  known.Write(address, std::string(data.size(), 1));
}

void Contents::Store::Forget(const ByteSet& set) {
  if (set.size() > kLargest) {
    known = {};
    return;
  }
  set.ForEachRun([&](ByteRange run) { known.Erase(run); });
}

void Contents::Entering(const Event& event) {
  if (FamilyOf(event.op) == Family::kLook) return ApplyLook(event);
  if (event.op == Op::kFileDelete) files_[event.more().text].known = {};
  if (Payloads payloads = PayloadsOf(event); !payloads.sent.empty())
    payloads_by_call_[state_.calls] = std::move(payloads);
}

void Contents::ApplyLook(const Event& look) {
  if (look.op == Op::kFileHolds) {
    for (const auto& [offset, run] : RunsOf(look)) files_[look.more().text].Write(offset, run);
  }
  if (look.op != Op::kHolds || look.size <= 0 || look.size > kLargest || look.address < 0 ||
      look.address > std::int64_t{1} << 61) {
    return;
  }
  Store& store = memories_[state_.ranks[look.rank].place.process];
  const ByteRange range{look.address, look.address + look.size};
  SparseBytes& region = store.regions[range];
  if (look.Has(flag::kFresh)) region = {};
  for (const auto& [address, run] : RunsOf(look)) region.Write(address, run);
  store.Write(range.begin, region.Read(range));
}

void Contents::Began(const sim::Access& access) {
  const sim::Role role = access.kind.role;
  const bool in_file = role == sim::Role::kFileData || role == sim::Role::kFileResize;
  if (!access.kind.writes ||
      (!in_file && role != sim::Role::kTarget && role != sim::Role::kBuffer)) {
    return;
  }
  // What the program writes without MPI is not recorded.
  if (FamilyOf(access.place.op) == Family::kPlainFile) {
    Store& file = files_[state_.files.contents.at(access.space).path];
    if (role == sim::Role::kFileData) return file.Forget(access.bytes);
    file.known = {};
    return;
  }
  Store& store =
      in_file ? files_[state_.files.open.at(access.kind.object).path] : memories_[access.space];
  Write write{&store, access, {}};
  if (role != sim::Role::kBuffer || access.place.op == Op::kStore) {
    if (auto payloads = payloads_by_call_.extract(access.place.serial))
      write.payloads = std::move(payloads.mapped());
  }
  pending_[in_file ? access.early_completion : access.completion].push_back(std::move(write));
}

void Contents::Completed(sim::CompletionGroup completion) {
  const auto writes = pending_.extract(completion);
  if (!writes) return;
  for (const Write& write : writes.mapped()) Land(write);
}

void Contents::Land(const Write& write) {
  const ByteSet& set = write.access.bytes;
  const sim::AccessKind& kind = write.access.kind;
  Store& store = *write.store;
  std::string value(write.payloads.sent.At(0, set.size()));
  if (!value.empty() && kind.role == sim::Role::kTarget && kind.reduction != Reduction::kReplace) {
    std::string old;
    std::string known;
    set.ForEachRun([&](ByteRange run) {
      old += store.bytes.Read(run);
      known += store.known.Read(run);
    });
    const bool computed =
        known.find('\0') == std::string::npos && IsBasicType(kind.basic_type) &&
        set.size() % BasicTypeOf(kind.basic_type).size == 0 &&
        Apply(write.access.place.op, kind, value, write.payloads.compare.At(0, set.size()), old);
    value = computed ? std::move(old) : "";
  }
  if (value.empty()) return store.Forget(set);
  std::size_t position = 0;
  set.ForEachRun([&](ByteRange run) {
    store.Write(run.begin, std::string_view(value).substr(position, run.end - run.begin));
    position += run.end - run.begin;
  });
}

std::vector<Snapshot> Contents::Take(ByteRange range) const {
  std::vector<Snapshot> snapshots;
  const auto add = [&](std::string name, std::string title, const auto& stores, const auto& key,
                       std::int64_t base, std::int64_t size) {
    static const Store kEmpty;
    const Store& store = stores.contains(key) ? stores.at(key) : kEmpty;
    const ByteRange part{base + std::min(range.begin, size), base + std::min(range.end, size)};
    snapshots.push_back({std::move(name), std::move(title), size, part.begin - base,
                         store.bytes.Read(part), store.known.Read(part)});
  };
  for (const sim::Process& process : state_.processes) {
    for (const sim::Loan& loan : process.memory.loans) {
      const sim::WindowMember& side = state_.windows.at(loan.window).sides[loan.member];
      const std::int64_t number = sim::WindowNumber(state_, loan.window);
      const auto add_region = [&](std::int64_t base, std::int64_t size) {
        sim::Access where{.bytes = {base, base + size}};
        process.memory.Locate(process.rank, where);
        add(fmt::format("{}@{}", number, process.rank),
            fmt::format("window {} of rank {}, at {:#x}", number, process.rank, base), memories_,
            where.space, where.bytes.begin(), size);
      };
      if (side.size > 0) add_region(side.base, side.size);
      for (const auto& [begin, region] : side.regions) {
        if (!region.detached) add_region(begin, region.end - begin);
      }
    }
  }
  for (const auto& [key, name] : state_.files.names) {
    add(name.path, "file " + name.path, files_, name.path, 0,
        state_.files.contents.at(name.contents).size);
  }
  return snapshots;
}

}  // namespace rmacheck::bytes
