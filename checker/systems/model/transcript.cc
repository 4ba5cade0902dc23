#include "checker/systems/model/transcript.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/races/race_scan.h"
#include "traces/text/text.h"

namespace rmacheck::explore {
namespace {

constexpr std::size_t kLongestLog = 300'000;
// In a longer run, only the loads and stores that the finding names are shown.
constexpr std::size_t kMostLinesWithStores = 400;
constexpr std::size_t kMostRemarks = 2000;
constexpr std::size_t kMostLaterNotes = 6;

bool NeverBlocks(const Event& event) {
  const Family family = FamilyOf(event.op);
  return family == Family::kOneSided || family == Family::kMemory || family == Family::kProgram ||
         event.op == Op::kWinAttach || event.op == Op::kWinDetach || event.form == Form::kRequest;
}

bool IsSignal(const Event& event) { return event.op == Op::kAcquire || event.op == Op::kRelease; }

bool Names(const sim::Finding& finding, const sim::CallInstance& call) {
  return std::ranges::any_of(finding.sides, [&](const sim::Location& side) {
    return side.statement.empty() && side.place.SameCall(call);
  });
}

Event WithText(Event event, std::string text) {
  event.details = std::make_shared<const Details>(Details{.text = std::move(text)});
  return event;
}

// A replay grants a lock as soon as it is asked for, so one that is never granted is asked for
// last.
void DelayLastEpoch(Rank actor, std::vector<Event>& events) {
  auto first = events.end();
  for (auto event = events.end(); event != events.begin();) {
    if ((--event)->rank != actor) continue;
    const bool locks = Locks(event->op);
    if (!locks && FamilyOf(event->op) != Family::kOneSided) break;
    first = event;
    if (locks) break;
  }
  std::stable_partition(first, events.end(),
                        [&](const Event& event) { return event.rank != actor; });
}

}  // namespace

Transcript::Transcript(const model::Program& program)
    : program_(program), lines_(program.info), calls_(program.info.actors()) {
  for (const model::Instruction& instruction : program.code) {
    if (instruction.code == model::Code::kNote) note_sites_.insert(instruction.site);
  }
}

void Transcript::Entered(const Event& event, const sim::CallInstance& place) {
  overflowed_ |= log_.size() >= kLongestLog;
  if (closed_ || overflowed_) return;
  calls_[event.rank].push_back(log_.size());
  Line& line = log_.emplace_back(Line{event, place});
  line.place.site = event.site;
  line.place.op = event.op;
  line.place.form = event.form;
}

void Transcript::Left(const sim::CallInstance& place) {
  if (!closed_ && place.index < std::ssize(calls_[place.rank]))
    log_[calls_[place.rank][place.index]].left = ++lines_over_;
}

void Transcript::Remark(const Event& event, const sim::CallInstance& latest) {
  if (closed_ && event.op == Op::kNote && note_sites_.contains(event.site)) {
    later_notes_.push_back(event.more().text);
    if (later_notes_.size() > kMostLaterNotes) later_notes_.pop_front();
  }
  if (closed_ || (overflowed_ && event.op != Op::kChoose)) return;
  log_.push_back({event, latest, true, ++lines_over_});
}

Event* Transcript::Find(Rank actor, std::int64_t index) {
  return !closed_ && index < std::ssize(calls_[actor]) ? &log_[calls_[actor][index]].event
                                                       : nullptr;
}

std::vector<std::string> Transcript::Choices() const {
  std::vector<std::string> choices;
  for (const Line& line : log_) {
    if (line.event.op != Op::kChoose) continue;
    // Before and after the bodies, rank 0 only lends its name.
    const bool in_body = line.place.index >= 0 && line.place.op != Op::kFinalize;
    choices.push_back(fmt::format("{} = {}{}", line.event.more().text, line.event.value,
                                  in_body ? " on " + line.place.who() : ""));
  }
  return choices;
}

std::optional<sim::CallInstance> Transcript::PlaceAt(sim::Stamp moment) const {
  const std::int64_t index = sim::IndexOfTick(moment.tick);
  if (!moment || index >= std::ssize(calls_[moment.rank])) return std::nullopt;
  return log_[calls_[moment.rank][index]].place;
}

std::int64_t Transcript::Iterations(Rank process, model::Label loop) const {
  const auto found = iterations_.find({process, loop});
  return found == iterations_.end() ? 0 : found->second;
}

std::vector<Event> Transcript::Select(const FindingEvent& found_now,
                                      const model::ModelState& snapshot,
                                      Selection selection) const {
  const sim::Finding& finding = found_now.finding;
  const sim::CallInstance& culprit = finding.sides.front().place;
  std::vector<std::pair<std::int64_t, Event>> over;
  std::vector<Event> unfinished;
  std::vector<char> is_cut(calls_.size());
  for (Rank actor = 0; actor < std::ssize(calls_); ++actor)
    is_cut[actor] = !snapshot.state().ranks[actor].finalized &&
                            (snapshot.IsActive(actor) || finding.kind != sim::Kind::kDeadlock)
                        ? 1
                        : 0;
  std::size_t remarks = 0;
  for (const Line& line : log_) {
    Event event = line.event;
    const sim::Tick limit = selection.limit != nullptr ? selection.limit->Observed(event.rank)
                                                       : std::numeric_limits<sim::Tick>::max();
    if (line.is_remark) {
      const bool follows = limit >= sim::LeaveTick(line.place.index) &&
                           !(found_now.race != nullptr && Names(finding, line.place));
      const bool wanted = IsSignal(event) ? selection.signals : ++remarks <= kMostRemarks;
      if ((follows && wanted) || (event.op == Op::kChoose && (follows || line.place.index < 0)))
        over.emplace_back(line.left, std::move(event));
      continue;
    }
    is_cut[event.rank] |= limit < sim::LeaveTick(line.place.index) ? 1 : 0;
    if (limit < sim::EnterTick(line.place.index) || overflowed_) continue;
    if (event.op == Op::kLoad || event.op == Op::kStore) {
      const bool shown = event.Has(flag::kHasValue) && log_.size() <= kMostLinesWithStores;
      if (!shown && !Names(finding, line.place)) continue;
    }
    // An access that stands for a loop's shows all of its bytes.
    if (const sim::Access* earlier =
            found_now.race != nullptr ? &found_now.race->earlier.access : nullptr;
        earlier != nullptr && earlier->place.SameCall(line.place) &&
        (event.op == Op::kLoad || event.op == Op::kStore) && earlier->bytes.size() != event.size) {
      event.address = earlier->bytes.begin();
      event.size = earlier->bytes.size();
      event.flags &= ~flag::kHasValue;
      event.value = 0;
    }
    if (NeverBlocks(event) || (line.left != 0 && limit >= sim::LeaveTick(line.place.index))) {
      over.emplace_back(line.left != 0 ? line.left : lines_over_ + 1, std::move(event));
    } else if (!selection.state_fault || event.rank != culprit.rank) {
      event.flags |= flag::kUnfinished;
      unfinished.push_back(std::move(event));
    }
  }
  std::ranges::stable_sort(over, {}, &std::pair<std::int64_t, Event>::first);
  std::vector<Event> events;
  events.reserve(over.size());
  for (auto& [order, event] : over) events.push_back(std::move(event));
  for (Rank actor = 0; actor < std::ssize(calls_); ++actor) {
    if (finding.kind == sim::Kind::kDeadlock && snapshot.state().ranks[actor].backlog > 0)
      DelayLastEpoch(actor, events);
  }
  if (selection.state_fault) {
    events.push_back(WithText({.op = Op::kFault, .rank = culprit.rank, .site = culprit.site},
                              fmt::format("{}: {}", sim::Name(finding.kind), finding.message)));
  }
  for (Event& event : unfinished) {
    is_cut[event.rank] = 0;
    events.push_back(std::move(event));
  }
  for (Rank actor = 0; actor < std::ssize(calls_); ++actor) {
    if (is_cut[actor] != 0)
      events.push_back(WithText({.op = Op::kCut, .rank = actor}, "the witness ends here"));
  }
  return events;
}

std::string Transcript::Witness(const FindingEvent& found_now, const model::ModelState& snapshot,
                                const std::string& comment) const {
  const sim::Finding& finding = found_now.finding;
  const auto write = [&](const std::vector<Event>& events) {
    return FormatSchedule(
        program_.info, events,
        overflowed_ ? comment + "\nThe run is too long to list its calls." : comment);
  };
  // All of the run lies behind a deadlock, a history, and what the director finds.
  sim::Clock limit = found_now.before_race;
  const bool whole = finding.kind == sim::Kind::kDeadlock ||
                     snapshot.state().ranks.front().finalized ||
                     snapshot.stage == model::Stage::kFinally || snapshot.history ||
                     finding.sides.front().statement == "whenever";
  for (const sim::Location& side : finding.sides) {
    if (found_now.race == nullptr)
      limit.Join(snapshot.state().ranks[side.place.rank].clock, sim::Order::kLucky);
    limit.Observe(sim::EntryOf(side.place));
  }
  std::optional<std::vector<Event>> noisy;
  for (Selection selection : {Selection{&limit, false}, Selection{&limit, true},
                              Selection{nullptr, false}, Selection{nullptr, true}}) {
    if (whole && selection.limit != nullptr) continue;
    selection.state_fault = found_now.stated || overflowed_;
    std::vector<Event> events = Select(found_now, snapshot, selection);
    const RaceScan scan = ScanTrace(*MakeTrace(program_.info, events), lines_, {});
    const auto is_it = [&](const auto& entry) {
      return selection.state_fault ? entry.first.kind == finding.kind
                                   : entry.first == lines_.KeyOf(finding);
    };
    const auto is_other_error = [&](const auto& entry) {
      return !is_it(entry) && entry.second.finding.severity == sim::Severity::kError;
    };
    if (std::ranges::none_of(scan.findings.all(), is_it)) continue;
    if (std::ranges::none_of(scan.findings.all(), is_other_error)) return write(events);
    if (!noisy || selection.signals) noisy = std::move(events);
    if (selection.signals) break;
  }
  // A replay may grant a lock to a rank that waits for it here. The first side's past has no such.
  if (!noisy && finding.kind == sim::Kind::kDeadlock) {
    const sim::Clock& past = snapshot.state().ranks[finding.sides.front().place.rank].clock;
    noisy = Select(found_now, snapshot, {.limit = &past, .signals = true, .state_fault = true});
  }
  return write(noisy ? *noisy
                     : Select(found_now, snapshot, {.signals = true, .state_fault = true}));
}

}  // namespace rmacheck::explore
