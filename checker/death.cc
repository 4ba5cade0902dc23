#include "checker/death.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "checker/library/data/corruption.h"
#include "checker/library/deep/leaks.h"
#include "checker/stepper.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostLayouts = 6;
constexpr std::size_t kMostPending = 4;

// What the rank had set up by the time of its last call.
struct RankHistory {
  Event call;
  std::map<Handle, Event> creators;
  std::map<Handle, Event> views;  // by file
  std::optional<Event> fork;

  void Add(const Event& event) {
    const Family family = FamilyOf(event.op);
    if (event.Has(flag::kUnfinished)) {
      call = event;
    } else if (family == Family::kDatatype || family == Family::kWindow ||
               event.op == Op::kFileOpen) {
      if (event.created != kNullHandle) creators[event.created] = event;
    }
    if (event.op == Op::kFileSetView) views[event.object] = event;
    if (event.op == Op::kFork) fork = event;
  }
};

// Libraries report dozens.
Event WithoutHints(Event event) {
  Details details = event.more();
  details.hints.clear();
  event.details = std::make_shared<Details>(std::move(details));
  return event;
}

std::vector<std::string> LastWords(const Death& death) {
  std::vector<std::string> lines;
  std::istringstream in(death.cause.substr(death.how().size()));
  for (std::string line; std::getline(in >> std::ws, line);) lines.push_back(line);
  return lines;
}

std::string RunDeeply(const TraceInfo& info) {
  return "rmacheck run --data --deep -- " + (info.command.empty() ? "COMMAND" : info.command);
}

// It is no finding, since the trace does not show what went wrong.
void ExplainDeathBetweenCalls(const TraceInfo& info, Result& result) {
  std::string what = fmt::format("rank {} {}", info.death->rank, info.death->how());
  for (const std::string& line : LastWords(*info.death)) what += "; " + line;
  if (what.find("signal") != std::string::npos) {
    result.next_step = !info.deep
                           ? "to see whether MPI has damaged the heap: " + RunDeeply(info)
                           : "build the program with -fsanitize=address, or run it under valgrind";
  }
  const auto own = std::ranges::find_if(result.gaps, [&](const Gap& gap) {
    return gap.of_early_end && gap.place && gap.place->process == info.death->rank;
  });
  if (own != result.gaps.end() && own->count == 1) result.gaps.erase(own);
  result.gaps.insert(result.gaps.begin(), {.what = what, .fatal = true, .of_early_end = true});
}

// An exception skips the lines that would have freed things, and mpi4py then finalizes MPI.
void ExcuseLeaksOfPython(const TraceInfo& info, Result& result) {
  const auto is_pythons = [&](const ReportedFinding& reported) {
    return reported.finding.kind == sim::Kind::kLeak &&
           UserFrame(info.sites[reported.finding.sides.front().place.site]).file.ends_with(".py");
  };
  if (std::erase_if(result.findings, is_pythons) == 0) return;
  result.gaps.push_back({.what = fmt::format("leaks, as Python failed at rank {}, perhaps by an "
                                             "uncaught exception",
                                             info.death->rank),
                         .fatal = true,
                         .of_early_end = true});
}

class DeathAnalysis {
 public:
  DeathAnalysis(const Trace& trace, const Result& result, sim::Finding& finding)
      : trace_(trace), info_(trace.info()), result_(result), finding_(finding) {}

  void Run() {
    const std::unique_ptr<Trace> calls = View(trace_, Layer::kCalls);
    ForEachEvent(*calls, info_.death->rank, [&](const Event& event) { history_.Add(event); });
    Note("the call: " + FormatCall(history_.call));
    for (std::string& line : LastWords(*info_.death)) Note(std::move(line));
    NoteLayouts(history_, history_.call);
    NotePending(*calls);
    if (info_.deep) NoteLibrary();
    if (history_.fork) {
      const Rank rank = history_.fork->rank;
      finding_.context.push_back(
          {{.rank = rank, .site = history_.fork->site, .op = Op::kFork, .process = rank},
           "made a child process earlier"});
      Note("a library that pins memory for the network may not survive a fork");
    }
    Blame();
  }

 private:
  void Note(std::string text) { finding_.notes.push_back({std::move(text)}); }

  void NoteLayouts(const RankHistory& history, const Event& call) {
    std::vector<const Event*> shown = {&call};
    if (const auto view = history.views.find(call.object); view != history.views.end())
      shown.push_back(&view->second);
    for (std::size_t next = 0; next < shown.size() && next <= kMostLayouts; ++next) {
      const Event& event = *shown[next];
      std::string text = "it uses: " + FormatCall(WithoutHints(event));
      if (next > 0 && std::ranges::count(finding_.notes, text, &sim::Note::before) == 0)
        Note(std::move(text));
      std::vector<Handle> used = {event.object, event.type, event.target_type, event.result_type};
      used.insert(used.end(), event.more().handles.begin(), event.more().handles.end());
      for (const Handle handle : used) {
        const auto creator = history.creators.find(handle);
        if (creator != history.creators.end() && std::ranges::count(shown, &creator->second) == 0) {
          shown.push_back(&creator->second);
        }
      }
    }
  }

  void NotePending(const Trace& calls) {
    std::vector<sim::Fact> facts =
        Replay(calls, {.first_step = std::numeric_limits<std::int64_t>::max()}, {}).facts;
    std::erase_if(facts, [](const sim::Fact& fact) { return fact.topic != sim::Topic::kPending; });
    if (facts.empty()) Note("nothing else was pending");
    const std::size_t shown = std::min(facts.size(), kMostPending);
    std::set<std::pair<Rank, std::int64_t>> described;
    for (const sim::Fact& fact : std::span(facts).last(shown)) {
      Note(fmt::format("pending: {} ({} at {})", fact.text, fact.since.name(),
                       Describe(UserFrame(info_.sites[fact.since.site]))));
      if (described.emplace(fact.since.rank, fact.since.index).second)
        NoteArguments(calls, fact.since);
    }
    if (facts.size() > shown) Note(fmt::format("pending: {} more", facts.size() - shown));
  }

  void NoteArguments(const Trace& calls, const sim::CallInstance& pending) {
    RankHistory history;
    std::optional<Event> call;
    std::int64_t index = 0;
    ForEachEvent(calls, pending.rank, [&](const Event& event) {
      if (index < pending.index) history.Add(event);
      if (index++ == pending.index) call = event;
    });
    if (!call || call->Has(flag::kUnfinished)) return;
    Note("that call: " + FormatCall(*call));
    NoteLayouts(history, *call);
  }

  void NoteLibrary() {
    std::optional<Event> latest;
    ForEachEvent(trace_, info_.death->rank, [&](const Event& event) {
      const bool inside =
          BelongsToLibrary(event) && !event.Has(flag::kOpening) && event.op != Op::kEnter;
      latest = inside ? std::optional(event) : std::nullopt;
    });
    if (!latest) return;
    Note(fmt::format(
        "the library's last step: {}, in {}", FormatCall(*latest),
        library::DescribeStack(info_.sites[latest->site], info_.sites[history_.call.site])));
  }

  // Why the library cannot be blamed, although no call is known to be illegal.
  [[nodiscard]] std::optional<std::string> Doubt() const {
    if (history_.call.Has(flag::kErrorExpected)) return "this one tests error handling";
    // A library that ends the job on purpose has found something wrong, and has said what.
    if (history_.call.Has(flag::kFailed) || info_.death->how().find("signal") == std::string::npos)
      return "the library has refused this one";
    const auto gap = std::ranges::find_if(result_.gaps, [&](const Gap& each) {
      return each.fatal && !each.of_early_end && each.what != info_.failure;
    });
    if (gap != result_.gaps.end()) return "the check leaves out " + gap->what;
    return std::nullopt;
  }

  void Blame() {
    const auto error = std::ranges::find_if(result_.findings, [&](const ReportedFinding& reported) {
      return IsError(reported) && &reported.finding != &finding_;
    });
    if (error != result_.findings.end()) {
      Note(fmt::format("the program's use of MPI was not legal: see the {}",
                       Name(error->finding.kind)));
      finding_.advice = "fix that error first, and run again";
      return;
    }
    if (const std::optional<std::string> doubt = Doubt()) {
      Note("the program's calls were not all shown to be legal: " + *doubt);
      finding_.advice = "read what the library printed, and check the arguments above";
      return;
    }
    Note(fmt::format(
        "the program's calls were legal, as far as they are checked: so the cause is {}, "
        "or memory that the program has damaged or that a buffer overruns",
        bytes::LibraryName(info_)));
    const bool in_file_call = IsFileCall(history_.call.op);
    finding_.advice = in_file_call && !info_.deep
                          ? "to see the library's own frees and writes: " + RunDeeply(info_)
                          : "rmacheck conform TRACE -- mpiexec -n N plays these calls without the "
                            "program; if that dies too, the library is at fault";
  }

  const Trace& trace_;
  const TraceInfo& info_;
  const Result& result_;
  sim::Finding& finding_;
  RankHistory history_;
};

}  // namespace

bool IsDeath(const sim::Finding& finding) {
  return finding.kind == sim::Kind::kAssertion && finding.sides.front().place.op != Op::kFault;
}

void ExplainDeath(const Trace& trace, Result& result) {
  const TraceInfo& info = trace.info();
  if (info.death->how().ends_with(Death::kBetweenCalls))
    return ExplainDeathBetweenCalls(info, result);
  if (!info.death->is_inside_call()) return ExcuseLeaksOfPython(info, result);
  for (ReportedFinding& reported : result.findings) {
    if (IsDeath(reported.finding)) DeathAnalysis(trace, result, reported.finding).Run();
  }
  // What may have caused it is to be read first.
  std::ranges::stable_sort(result.findings, {}, [](const ReportedFinding& reported) {
    return IsDeath(reported.finding);
  });
}

}  // namespace rmacheck
