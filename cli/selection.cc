#include "cli/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include "traces/text/line.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

class SelectedReader final : public EventReader {
 public:
  SelectedReader(std::unique_ptr<EventReader> source, Selection selection, Rank actor)
      : source_(std::move(source)), selection_(std::move(selection)), actor_(actor) {}

  std::span<const Event> Read() override {
    events_.clear();
    while (events_.empty() && !ended_) {
      const std::span<const Event> batch = source_ ? source_->Read() : std::span<const Event>();
      for (const Event& event : batch) {
        if (event.op != Op::kCut && selection_.Keeps(event)) events_.push_back(event);
      }
      ended_ = batch.empty();
      if (ended_) events_.push_back(CutEvent(actor_, "this is only a selection of the calls"));
    }
    return events_;
  }

 private:
  std::unique_ptr<EventReader> source_;  // null for an actor that is left out
  Selection selection_;
  Rank actor_;
  bool ended_ = false;
  std::vector<Event> events_;
};

class SelectedTrace final : public Trace {
 public:
  SelectedTrace(const Trace& source, const Selection& selection, bool is_all)
      : source_(source), selection_(selection), is_all_(is_all) {}

  [[nodiscard]] const TraceInfo& info() const override { return source_.info(); }
  [[nodiscard]] std::unique_ptr<EventReader> Open(Rank actor) const override {
    if (is_all_) return source_.Open(actor);
    const bool chosen = std::ranges::binary_search(selection_.actors(), actor);
    return std::make_unique<SelectedReader>(chosen ? source_.Open(actor) : nullptr,
                                            selection_.Of(actor), actor);
  }

 private:
  const Trace& source_;
  const Selection& selection_;
  bool is_all_;
};

// `absent` stands for an empty text.
std::optional<double> ParseSeconds(std::string_view text, double absent) {
  double seconds = absent;
  const char* const end = text.data() + text.size();
  if (!text.empty() && std::from_chars(text.data(), end, seconds).ptr != end) return std::nullopt;
  return seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

Selection::Selection(const SelectionOptions& options, const Trace& trace) : info_(trace.info()) {
  ChooseRanks(options.ranks);
  if (options.window > 0) ChooseWindow(trace, options.window);
  if (!options.times.empty()) ChooseTimes(trace, options.times);
}

Selection Selection::Of(Rank actor) const {
  Selection own(info_);
  own.times_ = times_;
  if (!windows_) return own;
  own.windows_.emplace();
  if (const auto window = windows_->find(info_.ProcessOf(actor)); window != windows_->end())
    own.windows_->insert(*window);
  return own;
}

void Selection::ChooseRanks(const std::string& list) {
  std::vector<bool> chosen(info_.ranks, list.empty());
  const std::string name = "--rank";
  if (!list.empty()) {
    for (const text::RankRange range : text::Line(name, 1, list).Ranks({list}, info_.ranks))
      std::fill(chosen.begin() + range.first, chosen.begin() + range.last + 1, true);
  }
  for (Rank actor = 0; actor < info_.actors(); ++actor) {
    if (chosen[info_.ProcessOf(actor)]) actors_.push_back(actor);
  }
}

void Selection::ChooseWindow(const Trace& trace, std::int64_t number) {
  std::map<Rank, std::set<Handle>> created;
  for (const Rank actor : actors_) {
    ForEachEvent(trace, actor, [&](const Event& event) {
      if (FamilyOf(event.op) == Family::kWindow && event.created != kNullHandle &&
          !BelongsToLibrary(event))
        created[info_.ProcessOf(actor)].insert(event.created);
    });
  }
  windows_.emplace();
  for (const auto& [process, handles] : created) {
    if (number <= std::ssize(handles))
      (*windows_)[process] = *std::next(handles.begin(), number - 1);
  }
  if (windows_->empty())
    throw InputError(
        fmt::format("--window {}: none of these ranks creates so many windows", number));
}

void Selection::ChooseTimes(const Trace& trace, const std::string& range) {
  const std::size_t dots = std::min(range.find(".."), range.size());
  const auto from = ParseSeconds(range.substr(0, dots), 0);
  const auto to = ParseSeconds(range.substr(std::min(dots + 2, range.size())), INFINITY);
  if (dots == range.size() || !from || !to || *to < *from)
    throw InputError("--time " + range +
                     ": expected seconds from the start, such as 1.5..2 or 3..");
  std::int64_t start = std::numeric_limits<std::int64_t>::max();
  for (Rank rank = 0; rank < info_.ranks; ++rank) {
    const std::unique_ptr<EventReader> reader = trace.Open(rank);
    for (const Event& event : reader->Read()) {
      for (const std::int64_t time : {event.entered, event.returned})
        start = time != 0 ? std::min(start, time) : start;
    }
  }
  times_ = {static_cast<double>(start) + 1e9 * *from, static_cast<double>(start) + 1e9 * *to};
}

bool Selection::Keeps(const Event& event) {
  if (times_) {
    // A call without times counts as made when the one before it returned.
    std::int64_t& latest = latest_times_[event.rank];
    const std::int64_t begin = std::max(latest, event.entered);
    latest = std::max(begin, event.returned);
    if (static_cast<double>(begin) > times_->second ||
        (static_cast<double>(latest) < times_->first && !event.Has(flag::kUnfinished)))
      return false;
  }
  if (!windows_) return true;
  const auto window = windows_->find(info_.ProcessOf(event.rank));
  return window != windows_->end() &&
         (event.object == window->second || event.created == window->second);
}

std::unique_ptr<Trace> Selection::AsTrace(const Trace& source) const {
  return std::make_unique<SelectedTrace>(
      source, *this, !windows_ && !times_ && std::ssize(actors_) == info_.actors());
}

}  // namespace rmacheck
