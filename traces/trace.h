// A run of a program, as one sequence of events for each rank, whatever holds it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "traces/event.h"
#include "traces/file_model.h"
#include "traces/site.h"

namespace rmacheck {

// Input that cannot be used. The message names the file, the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Readers refuse a trace of more ranks.
inline constexpr Rank kMaxRanks = 1 << 20;

// A recording keeps this many threads and tasks of a rank apart. Later ones continue the sequence
// of one that has ended.
inline constexpr std::int32_t kMostRecordedThreads = 64;

struct Thread {
  Rank process = 0;
  std::int32_t number = 0;  // within its process, from 0

  bool operator==(const Thread&) const = default;
};

// The rank that was the first to end badly.
struct Death {
  // How the first line ends, unless the rank was inside its last call.
  static constexpr std::string_view kBetweenCalls = " between MPI calls";
  static constexpr std::string_view kAfterFinalize = " after MPI_Finalize";

  Rank rank = 0;
  // Such as "is killed by signal 11 (Segmentation fault)". Further lines tell its last words and
  // its stack.
  std::string cause;

  [[nodiscard]] std::string how() const { return cause.substr(0, cause.find('\n')); }
  [[nodiscard]] bool is_inside_call() const {
    return !how().ends_with(kBetweenCalls) && !how().ends_with(kAfterFinalize);
  }
};

// How TraceInfo::failure begins for a program that has failed by itself.
inline constexpr std::string_view kExitedWith = "the program exited with status ";
inline constexpr std::string_view kKilledBy = "the program was killed by ";
inline constexpr std::string_view kTimedOut = "the program was still running when the timeout of ";
inline constexpr std::string_view kInterruptedBy = "the run was interrupted by ";

struct TraceInfo {
  Rank ranks = 0;
  // Besides each rank's main thread. Events and readers number them as ranks, after the real ones.
  std::vector<Thread> threads;
  bool has_accesses = false;  // it holds the loads and stores that matter, so none is assumed
  bool instrumented = false;  // it holds those of the code that `rmacheck cc` built
  bool separate = false;      // its windows are to be checked under the separate memory model
  FileModel file_model = FileModel::kDefault;  // likewise for its files
  bool has_data = false;                       // it holds the bytes that calls move
  bool deep = false;                           // it holds what the MPI library did inside the calls
  std::string library;                         // the MPI library and its version
  std::string command;
  std::vector<std::pair<std::string, std::string>> environment;  // MPI tuning variables
  std::vector<std::string> hosts;                                // by rank; empty if unknown
  bool big_endian = false;                                       // of the recorded machine
  // Why the run did not end well, such as "the program exited with status 3". Empty if it did.
  std::string failure;
  std::optional<Death> death;
  // By SiteId. Site 0 is the unknown site, and equal stacks of different ranks share one id.
  std::vector<Site> sites = {Site{}};
  // CallerOfMpi of the first sites, for whoever checks many runs that share them.
  std::vector<Library> callers;

  [[nodiscard]] Rank actors() const { return ranks + static_cast<Rank>(threads.size()); }
  [[nodiscard]] Rank ProcessOf(Rank actor) const {
    return actor < ranks ? actor : threads[actor - ranks].process;
  }
  // "3" for a rank, and "3.0" for its first thread.
  [[nodiscard]] std::string Label(Rank actor) const;
};

// One rank's events in program order. Where the rest is missing or damaged, the last event is a
// kCut whose text names the file and the cause.
class EventReader {
 public:
  virtual ~EventReader() = default;

  // The next few events, valid until the next call. Empty at the end.
  virtual std::span<const Event> Read() = 0;
};

class Trace {
 public:
  virtual ~Trace() = default;

  [[nodiscard]] virtual const TraceInfo& info() const = 0;
  // Reads from the start each time. The trace must outlive the reader.
  [[nodiscard]] virtual std::unique_ptr<EventReader> Open(Rank rank) const = 0;
};

// A trace whose order is that of `events`: if none has a time, each is given its position, counted
// from 1, as both of its times.
std::unique_ptr<Trace> MakeTrace(TraceInfo info, std::vector<Event> events);

// The event that ends a rank whose remainder is missing or damaged.
Event CutEvent(Rank rank, std::string reason);

}  // namespace rmacheck
