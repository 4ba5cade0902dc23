#include "sim/memory/bounds.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/step.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

// The recorder watches fewer.
constexpr std::ptrdiff_t kMostFreedSegments = 1024;

// A datatype may join separate allocations, so only bytes just past the end prove an overrun.
bool Overruns(const ByteSet& bytes, std::int64_t block_begin, std::int64_t block_size) {
  constexpr std::int64_t kAllocatorHeader = 8;
  const std::int64_t block_end = block_begin + block_size;
  if (bytes.end() <= block_end) return false;
  const std::optional<Comb> comb = bytes.AsComb();
  const std::int64_t reach = comb && comb->stride <= block_size ? comb->stride : 0;
  return FindOverlap(bytes, {block_end, block_end + std::max(reach, kAllocatorHeader)}).has_value();
}

// Rule 23: the size of a block, with the segments of its shared window that follow without a gap.
std::int64_t SizeWithNeighbours(const Memory& memory, std::int64_t begin, std::int64_t size) {
  const auto own = memory.aliases.find(begin);
  if (own == memory.aliases.end()) return size;
  std::int64_t end = begin;
  for (auto next = own; next != memory.aliases.end() && next->first == end &&
                        next->second.space == own->second.space;
       ++next) {
    end = next->second.end;
  }
  return end - begin;
}

const Variable* VariableAt(const Step& step, std::int64_t address) {
  const auto [first, last] = step.process.memory.variables.equal_range(step.event.site);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.range.Overlaps({address, address + 1});
  });
  return found != last ? &found->second : nullptr;
}

std::string_view NameInSource(Handle type) {
  if (!IsBasicType(type)) throw std::invalid_argument("a variable's type is not a predefined one");
  const std::string_view name = BasicTypeOf(type).name;
  return name == "aint" ? "pointers" : name;
}

}  // namespace

void CheckBounds(Step& step, const ByteSet& bytes, Severity severity) {
  const Memory& memory = step.process.memory;
  ByteRange object;
  std::string noun = "a block";
  std::vector<Location> context;
  if (const Variable* variable = VariableAt(step, bytes.begin())) {
    object = variable->range;
    noun = fmt::format("'{}', a variable", variable->name);
  } else if (const auto* entry = memory.BlockAt(bytes.begin())) {
    const auto& [begin, block] = *entry;
    // The next mapping may follow without a gap.
    if (block.allocated.op == Op::kMmap) return;
    object = {begin, begin + SizeWithNeighbours(memory, begin, block.size)};
    context = {Allocation(block)};
  } else {
    return;
  }
  const std::int64_t size = object.end - object.begin;
  if (!Overruns(bytes, object.begin, size)) return;
  const bool offers = severity == Severity::kWarning;
  step.Report(
      Kind::kOutOfBounds,
      fmt::format("{} {} {} of {} of {} bytes", step.place().name(), offers ? "offers" : "is given",
                  DescribeBytes(bytes.begin() - object.begin, bytes.end() - object.begin), noun,
                  size),
      offers ? "give the count in elements of the datatype: this message fits, but a longer one "
               "would not"
      : context.empty()
          ? "check the count and the datatype against the variable, and that its address is meant"
          : "check the count and the datatype against the size allocated",
      std::move(context), severity);
}

void DeclareVariable(Step& step) {
  const Event& event = step.event;
  if (event.size == 0) {
    return step.observer.Unchecked(step.place(),
                                   "whether buffers fit their variables, as the recorder could not "
                                   "load its reader of debug information",
                                   false);
  }
  const Variable variable{CheckedRange(event.address, event.size), event.more().argument};
  auto& variables = step.process.memory.variables;
  for (auto [entry, last] = variables.equal_range(event.site); entry != last;)
    entry =
        entry->second.range.Overlaps(variable.range) ? variables.erase(entry) : std::next(entry);
  variables.emplace(event.site, variable);
  if (event.target_type == kNullHandle) return;

  const std::string call = event.more().text.empty() ? "a call" : event.more().text;
  const std::string_view declared = NameInSource(event.type);
  NameInSource(event.target_type);
  const std::string_view given = BasicTypeOf(event.target_type).mpi_name;
  const BasicType& own = BasicTypeOf(event.type);
  const BasicType& other = BasicTypeOf(event.target_type);
  const bool differs_in_sign =
      own.size == other.size && std::max(own.type_class, other.type_class) == TypeClass::kUnsigned;
  step.observer.Found({.kind = Kind::kTypeMismatch,
                       .severity = differs_in_sign ? Severity::kWarning : Severity::kError,
                       .message = fmt::format("{} is given '{}', which holds {}, as {}", call,
                                              variable.name, declared, given),
                       .advice = "use the datatype of the variable's elements; if its bits are "
                                 "meant, use MPI_BYTE or cast its address",
                       .sides = {{step.place(), fmt::format("takes it for {}", given), call}}});
}

void NoteSegments(Step& step) {
  const Event& event = step.event;
  std::vector<Segment>& segments = step.process.memory.segments;
  if (event.op == Op::kWinFree) {
    for (Segment& segment : segments) {
      if (segment.window == event.object) segment.freed = step.place();
    }
    if (std::ssize(segments) < 2 * kMostFreedSegments) return;
    const auto older = segments.end() - kMostFreedSegments;
    segments.erase(
        std::remove_if(segments.begin(), older, [](const Segment& each) { return each.freed; }),
        older);
    return;
  }
  const auto add = [&](std::int64_t address, std::int64_t size) {
    if (size > 0) segments.push_back({CheckedRange(address, size), event.created, step.place()});
  };
  add(event.address, event.size);
  const Details& others = event.more();
  for (std::size_t i = 0; i < std::min(others.sizes.size(), others.displacements.size()); ++i)
    if (others.displacements[i] != event.address) add(others.displacements[i], others.sizes[i]);
}

void ReportOutside(Step& step, const ByteSet& bytes) {
  // The latest of those that begin nearest below.
  const Segment* nearest = nullptr;
  for (const Segment& segment : step.process.memory.segments) {
    if (segment.freed && segment.range.end <= bytes.begin()) continue;
    if (segment.range.begin <= bytes.begin() &&
        (nearest == nullptr || nearest->range.begin <= segment.range.begin))
      nearest = &segment;
  }
  if (nearest == nullptr) throw std::invalid_argument("no window has memory there");
  const Location creation{nearest->created, "allocated the window"};
  if (nearest->freed) {
    return step.observer.Found(
        {.kind = Kind::kUseAfterFree,
         .message = fmt::format("a {} uses the memory of a window that has been freed",
                                step.place().name()),
         .advice = "copy what is needed before MPI_Win_free, which releases that memory",
         .sides = {{*nearest->freed, "frees it"}, step.Here("uses it")},
         .context = {creation}});
  }
  const ByteRange range = nearest->range;
  step.Report(
      Kind::kOutOfBounds,
      fmt::format("a {} reaches {} of a window's segment of {} bytes", step.place().name(),
                  DescribeBytes(bytes.begin() - range.begin, bytes.end() - range.begin),
                  range.end - range.begin),
      "a window's size is in bytes; ask MPI_Win_shared_query where another rank's segment begins",
      {creation});
}

}  // namespace rmacheck::sim
