#include "api/check.h"

#include "checker/check.h"
#include "report/formats.h"
#include "traces/open_trace.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::api {
namespace {

template <typename Action>
auto WithOwnErrors(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw Error(error.what());
  }
}

Place ToPlace(const TraceInfo& info, SiteId site, Thread thread, std::string call) {
  const Frame& frame = UserFrame(info.sites[site]);
  return {thread.process, thread.number, std::move(call), frame.file, frame.line, frame.function};
}

}  // namespace

struct Trace::Contents {
  std::unique_ptr<rmacheck::Trace> trace;
};

Trace::Trace(const std::string& path)
    : contents_(
          std::make_shared<Contents>(Contents{WithOwnErrors([&] { return OpenTrace(path); })})) {}

int Trace::ranks() const { return contents_->trace->info().ranks; }

void Trace::ForEachCall(int rank, const std::function<void(const Call&)>& visit) const {
  const TraceInfo& info = contents_->trace->info();
  if (rank < 0 || rank >= info.ranks) throw Error("the trace has no rank " + std::to_string(rank));
  for (Rank actor = rank; actor < info.actors(); actor = std::max(actor + 1, info.ranks)) {
    const Thread thread = actor == rank ? Thread{rank, -1} : info.threads[actor - info.ranks];
    if (thread.process != rank) continue;
    ForEachEvent(*contents_->trace, actor, [&](const Event& event) {
      visit({ToPlace(info, event.site, thread, ProgramName(event.op, event.form)),
             FormatCall(event), event.entered, event.returned});
    });
  }
}

Report Trace::Check(const CheckOptions& options) const {
  const TraceInfo& info = contents_->trace->info();
  const Result result = WithOwnErrors([&] {
    return rmacheck::Check(*contents_->trace, {.timeout_seconds = options.timeout_seconds});
  });
  const rmacheck::Report whole{.info = info, .result = result, .strict = options.strict};
  Report report{.verdict = whole.verdict() == rmacheck::Verdict::kClean ? Verdict::kClean
                           : whole.verdict() == rmacheck::Verdict::kFindings
                               ? Verdict::kFindings
                               : Verdict::kInconclusive,
                .unchecked = whole.Unchecked(),
                .json = FormatJsonReport(whole)};
  for (const ReportedFinding& reported : result.findings) {
    Finding& finding =
        report.findings.emplace_back(Finding{.kind = std::string(sim::Name(reported.finding.kind)),
                                             .is_error = IsError(reported),
                                             .message = reported.finding.message,
                                             .witness = reported.witness});
    for (const sim::Location& side : reported.finding.sides) {
      finding.sides.push_back(
          ToPlace(info, side.place.site, {side.place.process, side.place.thread}, side.name()));
    }
  }
  return report;
}

}  // namespace rmacheck::api
