#include "checker/death.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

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

class DeathAnalysis {
 public:
  DeathAnalysis(const Trace& trace, const Result& result, sim::Finding& finding)
      : trace_(trace), info_(trace.info()), result_(result), finding_(finding) {}

  void Run() {
    const std::unique_ptr<Trace> calls = View(trace_, Layer::kCalls);
    ForEachEvent(*calls, info_.death->rank, [&](const Event& event) { history_.Add(event); });
    Note("the call: " + FormatCall(history_.call));
    NoteLayouts();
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

  void NoteLayouts() {
    std::vector<const Event*> shown = {&history_.call};
    if (const auto view = history_.views.find(history_.call.object); view != history_.views.end()) {
      shown.push_back(&view->second);
    }
    for (std::size_t next = 0; next < shown.size() && next <= kMostLayouts; ++next) {
      const Event& event = *shown[next];
      if (next > 0) Note("it uses: " + FormatCall(WithoutHints(event)));
      std::vector<Handle> used = {event.object, event.type, event.target_type, event.result_type};
      used.insert(used.end(), event.more().handles.begin(), event.more().handles.end());
      for (const Handle handle : used) {
        const auto creator = history_.creators.find(handle);
        if (creator != history_.creators.end() &&
            std::ranges::count(shown, &creator->second) == 0) {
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
    for (const sim::Fact& fact : std::span(facts).last(shown)) {
      Note(fmt::format("pending: {} ({} at {})", fact.text, fact.since.name(),
                       Describe(UserFrame(info_.sites[fact.since.site]))));
    }
    if (facts.size() > shown) Note(fmt::format("pending: {} more", facts.size() - shown));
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
    if (history_.call.Has(flag::kFailed) || info_.death->cause.find("signal") == std::string::npos)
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
    finding_.advice = in_file_call && !info_.deep ? "run it again with rmacheck run --data --deep, "
                                                    "which shows the library's own frees and writes"
                                                  : "rmacheck conform TRACE -- mpiexec -n N plays "
                                                    "these calls without the program; if that "
                                                    "dies too, the library is at fault";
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
  for (ReportedFinding& reported : result.findings) {
    if (IsDeath(reported.finding)) DeathAnalysis(trace, result, reported.finding).Run();
  }
  // What may have caused it is to be read first.
  std::ranges::stable_sort(result.findings, {}, [](const ReportedFinding& reported) {
    return IsDeath(reported.finding);
  });
}

}  // namespace rmacheck
