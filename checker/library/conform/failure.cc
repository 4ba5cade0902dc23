#include "checker/library/conform/failure.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "checker/library/conform/builder.h"
#include "checker/library/data/scan_bytes.h"
#include "checker/library/deep/check_library.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::conform {
namespace {

using player::Entry;
using Entries = std::span<const Entry>;

constexpr std::size_t kMostOutputLines = 3;
constexpr std::size_t kLongestOutputLine = 200;

sim::CallInstance PlaceOf(const Program& program, std::int64_t number) {
  const Event& event = program.events[number];
  return {.serial = number,
          .rank = event.rank,
          .site = static_cast<SiteId>(number + 1),
          .op = event.op,
          .form = event.form,
          .process = event.rank};
}

// One rank's entries, by routine.
std::vector<Entries> Split(Entries journal) {
  std::vector<Entries> parts;
  const auto begins = [](const Entry& entry) { return entry.kind == Entry::Kind::kBegins; };
  for (auto first = std::ranges::find_if(journal, begins); first != journal.end();) {
    const auto last = std::find_if(first + 1, journal.end(), begins);
    parts.emplace_back(first, last);
    first = last;
  }
  return parts;
}

const Entry* Last(Entries entries, Entry::Kind kind) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(),
                                  [&](const Entry& entry) { return entry.kind == kind; });
  return found != entries.rend() ? &*found : nullptr;
}

void Fill(Event& event, const ByteSet* buffer, const Entry& seen) {
  Details details = event.more();
  if (buffer != nullptr && std::ssize(seen.text) != buffer->end() - buffer->begin()) {
    details.result = seen.text;
  } else if (buffer != nullptr) {
    details.result.clear();
    buffer->ForEachRun([&](ByteRange run) {
      details.result.append(seen.text, run.begin - buffer->begin(), run.end - run.begin);
    });
  } else {
    details.data = seen.text;
  }
  if (event.op == Op::kFileHolds) {
    event.size = seen.number;
    details.lengths = {std::ssize(seen.text)};
  }
  event.details = Share(std::move(details));
}

Program WithResults(Program program, const Lowered& lowered, std::span<const Entries> ranks) {
  for (const Entries entries : ranks) {
    std::int64_t event = 0;
    for (const Entry& entry : entries) {
      if (entry.kind == Entry::Kind::kCalls) event = lowered.routine.steps.at(entry.number).event;
      if (entry.kind != Entry::Kind::kSaw) continue;
      const auto buffer = lowered.results.find(event);
      Fill(program.events[event], buffer != lowered.results.end() ? &buffer->second : nullptr,
           entry);
    }
  }
  return program;
}

// The last that the ranks printed, before the launcher says that one has failed.
std::vector<std::string> LastLines(const std::string& output) {
  std::istringstream lines(output);
  std::vector<std::string> last;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Primary job") || line.starts_with("====")) break;
    if (line.find_first_not_of("- ") == std::string::npos || std::ranges::count(last, line) > 0)
      continue;
    if (last.size() == kMostOutputLines) last.erase(last.begin());
    last.push_back(line.substr(0, kLongestOutputLine));
  }
  return last;
}

// As the C library words it.
bool TellsOfDamagedHeap(const std::string& line) {
  return std::ranges::any_of(
      std::array{"free(): ", "malloc", "realloc(): ", "double free", "corrupted ", "munmap_chunk"},
      [&](const char* start) { return line.starts_with(start); });
}

// Which rank stopped the job, and how.
struct Ending {
  enum class Kind : std::uint8_t { kRefusal, kCrash, kUnexplained, kHang };

  Kind kind = Kind::kHang;
  const player::Step* step = nullptr;
  std::string cause;
};

std::optional<Ending> EndingOf(Entries entries, const Lowered& lowered) {
  const Entry* call = Last(entries, Entry::Kind::kCalls);
  if (call == nullptr || Last(entries, Entry::Kind::kEnds) != nullptr) return std::nullopt;
  const player::Step* step = &lowered.routine.steps.at(call->number);
  if (const Entry* refusal = Last(entries, Entry::Kind::kRefused)) {
    return Ending{Ending::Kind::kRefusal, step,
                  "is refused: " + refusal->text.substr(0, refusal->text.find_first_of(",\n"))};
  }
  const Entry* signal = Last(entries, Entry::Kind::kKilled);
  if (signal == nullptr) return Ending{Ending::Kind::kUnexplained, step, "ends the job"};
  if (signal->number == SIGALRM) return Ending{Ending::Kind::kHang, step, "never returns"};
  const int number = static_cast<int>(signal->number);
  return Ending{Ending::Kind::kCrash, step,
                fmt::format("is killed by signal {} ({})", number, strsignal(number))};
}

std::optional<Failure> FailureOfLaunch(const Launch& launch, std::size_t number,
                                       std::span<const Entries> ranks, const std::string& output) {
  const Program& program = launch.programs[number];
  std::vector<Ending> endings;
  for (const Entries entries : ranks) {
    if (std::optional<Ending> ending = EndingOf(entries, launch.lowered[number]))
      endings.push_back(*ending);
  }
  if (endings.empty()) return std::nullopt;
  const bool hangs = std::ranges::count(endings, Ending::Kind::kHang, &Ending::kind) > 0;
  std::ranges::stable_sort(endings, {}, &Ending::kind);
  const bool unexplained = endings.front().kind >= Ending::Kind::kUnexplained;
  if (!unexplained) endings.resize(1);
  const std::string cause = unexplained && hangs ? "never returns" : endings.front().cause;
  const std::string function = endings.front().step->function;
  sim::Finding finding{.kind = unexplained && hangs ? sim::Kind::kDeadlock : sim::Kind::kAssertion,
                       .message = fmt::format("a legal {} {}; {} is at fault", function, cause,
                                              bytes::LibraryName({.library = launch.library}))};
  for (const Ending& ending : endings) {
    finding.sides.push_back({PlaceOf(program, ending.step->event), cause, ending.step->function});
  }
  Event call = program.events[endings.front().step->event];
  if (!call.more().data.empty()) call.details = nullptr;
  finding.notes.push_back({"the call: " + FormatCall(call)});
  const std::vector<std::string> lines = LastLines(output);
  for (const std::string& line : lines) finding.notes.push_back({"it printed: " + line});
  const bool heap = std::ranges::any_of(lines, TellsOfDamagedHeap);
  if (heap)
    finding.notes.push_back(
        {"an earlier call may have damaged the heap: --deep finds a double free"});
  return Failure{.program = program,
                 .finding = std::move(finding),
                 .symptom = heap ? kDamagedHeap : cause,
                 .ends_launch = true};
}

// The first program of the launch that each of the library's events can belong to.
std::size_t ProgramAt(const Trace& view, const sim::CallInstance& place) {
  std::int64_t index = 0;
  std::size_t begun = 0;
  ForEachEvent(view, place.rank, [&](const Event& event) {
    begun +=
        index++ < place.index && event.op == Op::kAllgather && !BelongsToLibrary(event) ? 1 : 0;
  });
  return std::max<std::size_t>(begun, 1) - 1;
}

std::size_t BusiestProgram(const Launch& launch, std::size_t played, const std::string& function) {
  std::vector<std::int64_t> calls;
  for (const Lowered& lowered : launch.lowered.first(played)) {
    calls.push_back(lowered.routine.repeats *
                    std::ranges::count(lowered.routine.steps, function, &player::Step::function));
  }
  return std::ranges::max_element(calls) - calls.begin();
}

// The program's calls get the program's sites, in place of the player's.
Failure WithProgramSites(sim::Finding finding, const TraceInfo& recorded, const Program& program,
                         const Lowered& lowered) {
  Failure failure{.program = program};
  for (auto* locations : {&finding.sides, &finding.context}) {
    for (sim::Location& location : *locations) {
      const auto step = std::ranges::find_if(lowered.routine.steps, [&](const player::Step& each) {
        return each.rank == location.place.rank && each.function == location.statement;
      });
      if (step != lowered.routine.steps.end()) {
        location.place = PlaceOf(program, step->event);
        continue;
      }
      Site site = recorded.sites[location.place.site];
      site.frames.erase(std::ranges::find_if(site.frames,
                                             [](const Frame& frame) {
                                               return frame.module.ends_with("rmacheck-player");
                                             }),
                        site.frames.end());
      failure.library_sites.push_back(std::move(site));
      location.place.site =
          static_cast<SiteId>(program.events.size() + failure.library_sites.size());
    }
  }
  std::erase_if(finding.notes,
                [](const sim::Note& note) { return static_cast<bool>(note.moment); });
  failure.symptom = sim::Name(finding.kind);
  // One allocation may leak under many calls.
  if (finding.kind == sim::Kind::kLeak && !failure.library_sites.back().frames.empty()) {
    failure.symptom += " from " + Describe(failure.library_sites.back().frames.front());
  }
  failure.finding = std::move(finding);
  return failure;
}

}  // namespace

Performance Assess(const Launch& launch, const std::vector<std::vector<Entry>>& journals,
                   const std::string& output) {
  std::vector<std::vector<Entries>> routines;  // by program, then by rank
  for (std::size_t rank = 0; rank < journals.size(); ++rank) {
    const std::vector<Entries> parts = Split(journals[rank]);
    routines.resize(std::max(routines.size(), parts.size()), std::vector<Entries>(journals.size()));
    for (std::size_t number = 0; number < parts.size(); ++number)
      routines[number][rank] = parts[number];
  }
  Performance performance{.played = routines.size()};
  performance.failures.resize(routines.size());
  std::vector<std::int64_t> compared(routines.size());
  tbb::parallel_for(std::size_t{0}, routines.size(), [&](std::size_t number) {
    if (std::optional<Failure> failure =
            FailureOfLaunch(launch, number, routines[number], output)) {
      return performance.failures[number].push_back(std::move(*failure));
    }
    Program program =
        WithResults(launch.programs[number], launch.lowered[number], routines[number]);
    const std::unique_ptr<Trace> trace = ToTrace(program, launch.library, launch.big_endian);
    const bytes::ByteScan scan = bytes::ScanBytes(*trace, {});
    compared[number] = scan.compared;
    if (scan.corruptions.empty()) return;
    const bytes::Corruption& corruption = scan.corruptions.front().first;
    sim::Finding finding = bytes::ToFinding(corruption, trace->info());
    performance.failures[number].push_back({.program = launch.programs[number],
                                            .finding = std::move(finding),
                                            .corruption = corruption,
                                            .symptom = "corruption",
                                            .played = std::move(program.events)});
  });
  for (std::size_t number = 0; number < routines.size(); ++number) {
    performance.calls +=
        std::ssize(launch.programs[number].events) * launch.programs[number].repeats;
    performance.compared += compared[number];
  }
  return performance;
}

void AssessInside(const Launch& launch, const Trace& recording, Performance& performance) {
  if (performance.played == 0) return;
  Result result;
  CheckLibrary(recording, {.other_schedules = false}, result);
  const std::unique_ptr<Trace> view = View(recording, Layer::kLibrary);
  for (ReportedFinding& reported : result.findings) {
    const sim::Finding& finding = reported.finding;
    // The player's journal tells of hangs.
    if (finding.kind == sim::Kind::kDeadlock) continue;
    const std::size_t number =
        finding.kind == sim::Kind::kLeak
            ? BusiestProgram(launch, performance.played, finding.sides.front().statement)
            : std::min(ProgramAt(*view, finding.sides.back().place), performance.played - 1);
    performance.failures[number].push_back(
        WithProgramSites(std::move(reported.finding), recording.info(), launch.programs[number],
                         launch.lowered[number]));
  }
}

}  // namespace rmacheck::conform
