#include "checker/systems/program/drivers/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "checker/search/contrast.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::steering {
namespace {

// A name ends with its word and number in brackets. Older witnesses have only those, after this.
constexpr std::string_view kMark = "steer ";

// Stored witnesses hold these words.
constexpr std::pair<Move::Kind, std::string_view> kWords[] = {
    {Move::Kind::kGrant, "grant"}, {Move::Kind::kLand, "land"}, {Move::Kind::kMatch, "match"},
    {Move::Kind::kPoll, "poll"},   {Move::Kind::kStep, "step"}, {Move::Kind::kReturn, "drain"},
    {Move::Kind::kChoose, "fail"}};

using Word = std::pair<Move::Kind, std::string_view>;

}  // namespace

std::vector<Event> EventsInOrder(const Trace& trace) {
  std::vector<Event> events;
  for (Rank actor = 0; actor < trace.info().actors(); ++actor) {
    std::int64_t latest = 0;
    ForEachEvent(trace, actor, [&](const Event& event) {
      events.push_back(event);
      events.back().returned = latest = std::max({latest, event.entered, event.returned});
    });
  }
  std::ranges::stable_sort(events, {}, &Event::returned);
  for (Event& event : events) event.entered = event.returned = 0;
  return events;
}

bool IsDecision(const Event& event) {
  const std::string& text = event.more().text;
  return event.op == Op::kChoose &&
         (text.starts_with(kMark) || (text.ends_with(']') && text.find(" [") != std::string::npos));
}

std::string WithDecisions(const std::string& witness, const std::string& comment,
                          const std::vector<Decision>& decisions, const std::vector<Site>& sites) {
  if (decisions.empty()) return witness;
  const std::unique_ptr<Trace> trace = ParseText(witness, "witness");
  TraceInfo info = trace->info();
  const auto first_site = static_cast<SiteId>(info.sites.size());
  info.sites.insert(info.sites.end(), sites.begin(), sites.end());
  std::vector<Event> events;
  for (const auto& [move, site, call, footprints] : decisions) {
    const std::string_view word = std::ranges::find(kWords, move.kind, &Word::first)->second;
    events.push_back(
        {.op = Op::kChoose,
         .rank = move.actor,
         .site = first_site + site,
         .value = move.option,
         .details = std::make_shared<Details>(
             Details{.text = fmt::format(
                         "{} {} [{} {}]", ProgramName(call.op, call.form),
                         move.kind == Move::Kind::kChoose ? "fails" : search::DescribeMove(move),
                         word, move.which)})});
  }
  std::ranges::move(EventsInOrder(*trace), std::back_inserter(events));
  return FormatSchedule(info, events, comment);
}

std::vector<Move> DecisionsOf(const Trace& witness, const std::string& name) {
  std::vector<Move> moves;
  for (const Event& event : EventsInOrder(witness)) {
    const std::string& text = event.more().text;
    if (!IsDecision(event)) continue;
    std::istringstream words(
        text.starts_with(kMark)
            ? text.substr(kMark.size())
            : text.substr(text.rfind('[') + 1, text.size() - text.rfind('[') - 2));
    std::string word;
    Move move{.actor = event.rank, .option = event.value};
    const bool complete = words >> word >> move.which && words.eof();
    const auto known = std::ranges::find(kWords, word, &Word::second);
    if (!complete || known == std::end(kWords) || event.rank >= witness.info().ranks) {
      throw InputError(fmt::format("{}: decision {}, \"{}\", is not a step and a call's number",
                                   name, moves.size() + 1, text));
    }
    move.kind = known->first;
    moves.push_back(move);
  }
  return moves;
}

ScheduleDriver::ScheduleDriver(std::vector<Move> moves) : moves_(std::move(moves)) {
  const auto failure = std::ranges::find(moves_, Move::Kind::kChoose, &Move::kind);
  if (failure == moves_.end()) return;
  fault = {failure->actor, failure->which};
  moves_.erase(failure);
}

const Option* ScheduleDriver::Choose(const SteeredRun& run, std::span<const Option> options,
                                     std::span<const Option> parked) {
  if (next_ < moves_.size() && !departure_) {
    for (const std::span<const Option> list : {options, parked}) {
      const auto found = std::ranges::find(list, moves_[next_], &Option::move);
      if (found == list.end()) continue;
      ++next_;
      return &*found;
    }
    // A witness need not list the steps on files' names, and may give a test the other answer.
    const auto on_name = std::ranges::find_if(options, [&](const Option& each) {
      return IsOnFileName(each.move) &&
             (!HasOtherAnswer(moves_[next_]) || each.move.actor == moves_[next_].actor);
    });
    if (on_name != options.end() && on_name->move.option == -moves_[next_].option) {
      other_answer_ = *on_name;
      other_answer_.move = moves_[next_++];
      return &other_answer_;
    }
    if (on_name != options.end()) return &*on_name;
    if (!options.empty()) departure_ = Departure(run);
  }
  return options.empty() ? nullptr : options.data();
}

std::optional<Event> ScheduleDriver::Departure(const SteeredRun& run) const {
  if (departure_ || next_ == moves_.size()) return departure_;
  return run.CallOf(std::min(moves_[next_].actor, run.ranks() - 1));
}

}  // namespace rmacheck::steering
