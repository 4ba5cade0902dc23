// The calls that `dump` is asked for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traces/trace.h"

namespace rmacheck {

struct SelectionOptions {
  std::string ranks;
  std::int64_t window = 0;  // 0 for all
  std::string times;
};

class Selection {
 public:
  // Throws InputError. `trace` must outlive it.
  Selection(const SelectionOptions& options, const Trace& trace);

  // The ranks and their threads, in order.
  [[nodiscard]] const std::vector<Rank>& actors() const { return actors_; }
  // To be asked about each event of an actor once, in order.
  bool Keeps(const Event& event);

  // One that serves just this actor, from its start.
  [[nodiscard]] Selection Of(Rank actor) const;

  // The same as a trace, each of whose ranks ends in a cut if anything is left out.
  [[nodiscard]] std::unique_ptr<Trace> AsTrace(const Trace& source) const;

 private:
  explicit Selection(const TraceInfo& info) : info_(info) {}

  void ChooseRanks(const std::string& list);
  void ChooseWindow(const Trace& trace, std::int64_t number);
  void ChooseTimes(const Trace& trace, const std::string& range);

  const TraceInfo& info_;
  std::vector<Rank> actors_;
  std::optional<std::map<Rank, Handle>> windows_;  // by process
  std::optional<std::pair<double, double>> times_;
  std::map<Rank, std::int64_t> latest_times_;  // by actor
};

}  // namespace rmacheck
