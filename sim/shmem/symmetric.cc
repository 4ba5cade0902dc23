#include "sim/shmem/symmetric.h"

#include <fmt/format.h>

#include <numeric>
#include <stdexcept>

#include "sim/memory/memory.h"

namespace rmacheck::sim {
namespace {

void AddObject(Step& step, const WindowView& view, std::int64_t number, ByteRange range) {
  if (range.begin == range.end) return;
  view.side.regions[range.begin] = {.end = range.end, .lent = step.place(), .number = number};
  step.process.pe.objects[number] = range.begin;
  step.driver.Exposed(step.process.rank, range);
}

void CreateWindow(State& state) {
  std::vector<std::int64_t> all(state.processes.size());
  std::iota(all.begin(), all.end(), 0);
  state.shmem.window = AddContext(state, std::make_shared<const Group>(all), true);
  Window& window = state.windows[state.shmem.window];
  window.flavour = Op::kInit;
  window.uncontended = true;
  window.epochs = state.next_space++;
  window.shared_memory = state.next_space++;
  for (const Process& process : state.processes)
    window.sides.push_back({.rank = process.rank, .hints = 0});
}

// Null unless the call is given the start of a live block of the symmetric heap.
const Region* BlockToFree(Step& step) {
  const auto& regions = UseSymmetricMemory(step).side.regions;
  const auto region = regions.find(step.event.address);
  return region != regions.end() && region->second.number != 0 ? &region->second : nullptr;
}

}  // namespace

WindowView UseSymmetricMemory(Step& step) {
  if (!step.process.pe.initialised) throw std::invalid_argument("no shmem_init comes before it");
  Window& window = step.state.windows.at(step.state.shmem.window);
  return {step.state.shmem.window, step.process.rank, window, window.sides[step.process.rank]};
}

std::optional<SymmetricName> NameOf(const State& state, Rank pe, std::int64_t address) {
  if (!state.processes[pe].pe.initialised) return std::nullopt;
  const auto& regions = state.windows.at(state.shmem.window).sides[pe].regions;
  const auto region = FirstEndingAfter(regions, address);
  if (region == regions.end() || region->first > address) return std::nullopt;
  return SymmetricName{region->second.number, address - region->first};
}

std::int64_t AddressAt(const State& state, Rank pe, SymmetricName name) {
  const auto& objects = state.processes[pe].pe.objects;
  const auto object = objects.find(name.object);
  if (object == objects.end())
    throw std::invalid_argument(fmt::format("PE {} has no such symmetric object", pe));
  return object->second + name.offset;
}

std::optional<SymmetricName> FindSymmetric(Step& step, const ByteSet& bytes, const char* argument) {
  if (!CheckBlock(step, bytes)) return std::nullopt;
  if (const auto name = NameOf(step.state, step.process.rank, bytes.begin())) return *name;
  std::vector<Location> context;
  if (const auto* block = step.process.memory.BlockAt(bytes.begin()))
    context.push_back(Allocation(block->second));
  step.Report(Kind::kOutOfBounds,
              fmt::format("{} is given {:#x} as its {}, which is not a symmetric address",
                          step.place().name(), bytes.begin(), argument),
              "use a global or static variable of the executable, or a block from shmem_malloc, "
              "by this PE's own address for it",
              std::move(context));
  return std::nullopt;
}

SymmetricName RequireSymmetric(Step& step, const ByteSet& bytes, const char* argument) {
  const std::optional<SymmetricName> name = FindSymmetric(step, bytes, argument);
  if (!name) throw CallRefused();
  return *name;
}

void ExposeStatics(Step& step) {
  const ByteRange statics = CheckedRange(step.event.address, step.event.size);
  if (step.process.pe.initialised) throw std::invalid_argument("this PE is initialised already");
  if (step.state.shmem.window == kNoContext) CreateWindow(step.state);
  step.process.pe.initialised = true;
  step.process.pe.contexts[kNullHandle];
  const WindowView view = UseSymmetricMemory(step);
  view.side.created = step.place();
  step.process.memory.loans.push_back({view.id, view.member, {}});
  AddObject(step, view, 0, statics);
}

void AllocateSymmetric(Step& step) {
  const Event& event = step.event;
  const std::int64_t number = ++step.process.pe.allocations;
  if (event.address == 0) return;
  Allocate(step, event.address, event.size);
  AddObject(step, UseSymmetricMemory(step), number, CheckedRange(event.address, event.size));
}

void PointAtOtherPe(Step& step) {
  const Event& event = step.event;
  const Member target = TargetOf(step, UseSymmetricMemory(step));
  const ByteRange own = CheckedRange(event.offset, std::max<std::int64_t>(event.size, 1));
  const SymmetricName name = RequireSymmetric(step, {own.begin, own.end}, "address");
  if (target == step.process.rank) return;
  const ByteRange seen = CheckedRange(event.address, event.size);
  step.process.memory.aliases[seen.begin] = {seen.end, target,
                                             AddressAt(step.state, target, name) - seen.begin};
  step.process.pe.pointers.emplace(name.object, seen.begin);
  std::vector<Rank>& pointers = step.state.processes[target].pe.pointed_at_by;
  if (std::ranges::count(pointers, step.rank()) == 0) pointers.push_back(step.rank());
}

void CheckSymmetricFree(Step& step) {
  const Region* block = BlockToFree(step);
  // The library may not come back from a free that is not valid.
  if (block == nullptr) return Free(step);
  const CollectiveEntry& joined = step.self.call.joined;
  Collective& collective = step.state.context(joined.context).at(joined.number);
  if (!collective.before) collective.before = block->number;
  if (collective.before == block->number) return;
  step.observer.Found({.kind = Kind::kCollectiveMismatch,
                       .message = fmt::format("PEs {} and {} give shmem_free different blocks",
                                              collective.first.process, step.process.rank),
                       .advice = "free the same block on every PE",
                       .sides = {{collective.first, "frees another"}, step.Here("frees this one")},
                       .context = {{block->lent, "allocated this one"}}});
  throw RunDiverged("the PEs' symmetric heaps differ");
}

void FreeSymmetric(Step& step) {
  const Region* block = BlockToFree(step);
  if (block == nullptr) return;
  Pe& pe = step.process.pe;
  for (auto [pointer, last] = pe.pointers.equal_range(block->number); pointer != last; ++pointer)
    step.process.memory.aliases.erase(pointer->second);
  pe.pointers.erase(block->number);
  pe.objects.erase(block->number);
  UseSymmetricMemory(step).side.regions.erase(step.event.address);
  Free(step);
}

}  // namespace rmacheck::sim
