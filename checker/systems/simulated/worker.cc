// A worker of a search. It runs in the program's own process, makes and checks one run after
// another, and tells the search only what each adds to it. A run that shows anything new is made
// again as an ordinary job, so reports never rest on a process that the program may have damaged.
#include <fcntl.h>
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>
#include <cstdlib>
#include <set>

#include "checker/predict/check_calls.h"
#include "checker/systems/simulated/hosted_run.h"
#include "checker/systems/simulated/protocol.h"
#include "launch/undo.h"
#include "mpilib/ranks/thread_locals.h"
#include "sim/core/hash.h"
#include "traces/notes.h"

namespace rmacheck::steering {

namespace {

using Outcome = TrialResult::Kind;

// Rewinding closes no file and unmaps nothing. A worker whose program leaves too much is replaced.
bool IsWornOut() {
  constexpr int kMostDescriptors = 512;
  constexpr long kMostKilobytes = 2 << 20;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return fcntl(kMostDescriptors, F_GETFD) >= 0 || usage.ru_maxrss > kMostKilobytes;
}

class Worker {
 public:
  explicit Worker(int socket) : socket_(socket) {
    if (const char* const folder = std::getenv(kUndoVariable)) undo_folder_ = folder;
  }

  recorder::Host& host() { return run_; }

  void Serve(mpilib::Stage& stage) {
    while (const std::optional<std::string> request = ReceiveBytes(socket_)) {
      if (IsWornOut()) return;
      binary::ByteReader in(*request);
      binary::ByteWriter results, reply;
      ReadInto(in, loops_);
      while (!in.empty()) Write(Try(stage, ReadTrial(in, nodes_)), results);
      Write(loops_, reply);
      reply.Copy(results.bytes);
      if (!SendBytes(socket_, reply.bytes)) return;
    }
  }

 private:
  [[nodiscard]] std::uint64_t HashOf(const sim::Finding& finding) const {
    std::set<std::uint64_t> sites;
    for (const sim::Location& side : finding.sides)
      sites.insert(run_.HashOfSite({.site = side.place.site}));
    return sim::Hash(boost::hash_value(sites), finding.kind, finding.severity);
  }
  static std::uint64_t HashOf(const std::string& gap, std::uint64_t site) {
    return sim::Hash(std::hash<std::string>()(gap), site);
  }

  TrialResult Try(mpilib::Stage& stage, const Trial& trial) {
    for (;;) {
      run_.Begin(stage);
      TrialDriver driver(trial, run_);
      const RunOutcome outcome = ControlRun(run_, driver.driver(), &loops_);
      const bool succeeded = outcome.end == RunOutcome::End::kFinished && run_.End();
      if (stage.HasChangedFiles()) Undo(undo_folder_);
      const bool undisturbed = stage.Rewind();
      if (!undisturbed) continue;
      if (outcome.probed) return {Outcome::kProbed};
      std::optional<Course> course = driver.TakeCourse(outcome);
      if (!succeeded || !course) return {Outcome::kFaulty};
      return Check(outcome, std::move(*course));
    }
  }

  TrialResult Check(const RunOutcome& outcome, Course course) {
    const Rerun rerun{run_.ResolveSites(),
                      [&](const sim::Finding& finding) { return told_.contains(HashOf(finding)); }};
    const Result checked = CheckCalls(run_, {.rerun = &rerun});
    TrialResult result{Outcome::kRoutine, std::move(course), checked.coverage, checked.states};
    const auto note = [&](std::uint64_t hash, bool grave) {
      if (!told_.insert(hash).second) return;
      result.news.push_back(hash);
      result.kind = std::max(result.kind, grave ? Outcome::kFaulty : Outcome::kNews);
    };
    for (const ReportedFinding& reported : checked.findings)
      note(HashOf(reported.finding), IsError(reported));
    for (const Gap& gap : checked.gaps)
      note(HashOf(gap.what, gap.place ? run_.HashOfSite({.site = gap.place->site}) : 0), gap.fatal);
    for (const Remark& remark : outcome.remarks)
      note(HashOf(remark.what, remark.call_site ? HashOfFrames(remark.call_site->frames) : 0),
           remark.fatal);
    return result;
  }

  int socket_;
  std::string undo_folder_;
  HostedRun run_;
  Loops loops_;
  std::deque<ScheduleTree::Node> nodes_;
  std::set<std::uint64_t> told_;
};

Worker* worker = nullptr;

}  // namespace

}  // namespace rmacheck::steering

rmacheck::recorder::Host* rmacheck::mpilib::rmacheck_open_worker(int socket) {
  // The loader would take them from the ranks' heap later, which is rewound.
  const auto allocate = [](dl_phdr_info* module, std::size_t, void*) {
    ThreadLocalsOf(*module);
    return 0;
  };
  dl_iterate_phdr(allocate, nullptr);
  steering::worker = new steering::Worker(socket);
  return &steering::worker->host();
}

void rmacheck::mpilib::rmacheck_serve(Stage& stage) { steering::worker->Serve(stage); }
