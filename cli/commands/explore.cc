// Reruns the command after "--" until every class of its schedules has been run.
#include <fmt/format.h>
#include <tbb/info.h>

#include <fstream>
#include <functional>
#include <future>
#include <iostream>

#include "checker/merge.h"
#include "checker/races/other_senders.h"
#include "checker/systems/program/drivers/decisions.h"
#include "checker/systems/program/drivers/dpor_driver.h"
#include "checker/systems/program/drivers/journal.h"
#include "cli/checking/check_recording.h"
#include "cli/checking/progress.h"
#include "cli/checking/steered_launch.h"
#include "cli/checking/verdict.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "cli/files/own_files.h"
#include "cli/recording/recording.h"
#include "launch/output_folder.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using steering::ScheduleTree;

struct ExploreOptions : ProgramOptions, ReportOptions {
  std::int64_t bound = std::numeric_limits<std::int64_t>::max();
  std::int64_t runs = 0;  // 0 for no limit
  bool resume = false;
};

constexpr std::size_t kLinesOfOutput = 10;

struct Attempt {
  Launched launched;
  std::optional<steering::RunRecord> course;
  bool diverged = false;

  // It may be the work of another run at the same time, on a file that both use.
  [[nodiscard]] bool suspect() const {
    return diverged || launched.account.result.verdict(false) != Verdict::kClean;
  }
};

std::string SettingsOf(const ExploreOptions& options) {
  return fmt::format("{}\n{} {} {}", fmt::join(options.launcher, "\n"), options.data, options.deep,
                     options.separate);
}

void ShowEndOf(const fs::path& output) {
  std::ifstream in(output);
  std::deque<std::string> lines;
  for (std::string line; std::getline(in, line);) {
    lines.push_back(std::move(line));
    if (lines.size() > kLinesOfOutput) lines.pop_front();
  }
  if (lines.empty()) return;
  std::cerr << "The last run's output ends with this; all of it is in " << Printable(output)
            << ":\n";
  for (const std::string& line : lines) std::cerr << "  | " << Printable(line) << '\n';
  std::cerr << '\n';
}

class Search {
 public:
  explicit Search(const ExploreOptions& options)
      : options_(options),
        folder_(options.output),
        deadline_(options.timeout_seconds),
        runs_(folder_, "runs-"),
        journal_(folder_ / kJournalName, SettingsOf(options)) {}

  Account Run() && {
    options_.resume ? Resume() : journal_.Clear();
    for (Progress progress; !ended_; progress.Show(Status())) {
      const std::vector<ScheduleTree::Plan> plans = tree_.Next(Width(), options_.bound);
      if (plans.empty() || IsSpent()) break;
      EndOnTrouble([&] { RunSideBySide(plans); });
    }
    if (has_run_) EndOnTrouble([&] { KeepLastRun(); });
    Conclude();
    return std::move(total_);
  }

 private:
  // A disk that fills must not take with it what the runs so far have found.
  void EndOnTrouble(const std::function<void()>& work) {
    try {
      work();
    } catch (const InputError& error) {
      if (launches_ == 0) throw;
      total_.result.gaps.push_back({.what = error.what(), .fatal = true});
      ended_ = true;
    }
  }

  [[nodiscard]] LaunchRequest RequestFor(std::size_t slot) {
    const fs::path folder = runs_.path() / std::to_string(slot);
    CreateFolder(folder);
    has_run_ = true;
    return {folder / "trace", folder / kProgramOutputName, deadline_.Remaining(), &loops_};
  }

  [[nodiscard]] std::size_t Width() const {
    std::int64_t width = options_.jobs;
    if (width == 0 && total_.result.coverage.files == 0)
      width = tbb::info::default_concurrency() / std::max(total_.info.ranks, 1);
    if (options_.runs > 0) width = std::min(width, options_.runs - launches_);
    return alone_ ? 1 : std::clamp<std::int64_t>(width, 1, kMostJobsAtOnce);
  }

  bool IsSpent() {
    if (InterruptRelay::Latest() != 0) {
      spent_ = "it was interrupted";
    } else if (deadline_.Passed()) {
      spent_ = fmt::format("its {} s ran out", options_.timeout_seconds);
    } else if (options_.runs > 0 && launches_ >= options_.runs) {
      spent_ = fmt::format("it has made the {} that it may", Count(options_.runs, "run"));
    }
    return !spent_.empty();
  }

  [[nodiscard]] std::string Status() const {
    return fmt::format("rmacheck: {} run, {} or more to go, now with {}, {:.0f} s",
                       Count(tree_.runs(), "schedule"), tree_.CountWanted(options_.bound),
                       Count(tree_.NextDeviations().value_or(0), "deviation"), deadline_.Elapsed());
  }

  void Resume() {
    for (steering::Journal::Entry& entry : journal_.Read(loops_)) {
      try {
        tree_.Add(std::move(entry.course));
      } catch (const std::out_of_range&) {
        journal_.Refuse("its runs do not fit together");
      }
      if (!entry.moves || ended_) continue;
      steering::Channel channel;
      steering::ScheduleDriver driver(std::move(*entry.moves));
      Launched again = LaunchSteered(options_, RequestFor(0), channel, driver);
      // Without it, the report would lack what that run found.
      ended_ = again.cut_short;
      Merge(std::move(again.account), total_);
    }
    revisions_ = loops_.revisions();
  }

  Attempt Try(const ScheduleTree::Plan& plan, const LaunchRequest& request) const {
    steering::Channel channel;
    steering::DporDriver driver(plan, channel);
    Attempt attempt{LaunchSteered(options_, request, channel, driver)};
    attempt.course = driver.TakeRecord();
    attempt.diverged = driver.diverged();
    return attempt;
  }

  void RunSideBySide(const std::vector<ScheduleTree::Plan>& plans) {
    std::vector<std::future<Attempt>> futures;
    for (std::size_t slot = 0; slot < plans.size(); ++slot) {
      futures.push_back(std::async(slot == 0 ? std::launch::deferred : std::launch::async,
                                   &Search::Try, this, std::cref(plans[slot]), RequestFor(slot)));
    }
    std::vector<Attempt> attempts;
    attempts.reserve(futures.size());
    for (std::future<Attempt>& future : futures) attempts.push_back(future.get());
    launches_ += std::ssize(attempts);
    if (loops_.revisions() != revisions_) return StartAgain();
    for (Attempt& attempt : attempts) {
      if (attempt.launched.outcome.probed) continue;
      if (attempts.size() > 1 && attempt.suspect()) {
        alone_ = true;
      } else {
        Take(std::move(attempt));
      }
    }
  }

  // Earlier runs took a loop to wait that gives up, and so left out some of its rounds.
  void StartAgain() {
    revisions_ = loops_.revisions();
    tree_ = ScheduleTree();
    journal_.Clear();
    total_.result = {};
  }

  void Take(Attempt attempt) {
    Launched& launched = attempt.launched;
    if (launched.cut_short && !launched.account.HasError()) {
      // The first run's gaps tell where it stood.
      if (tree_.runs() == 0) Merge(std::move(launched.account), total_);
      return;
    }
    ended_ = launched.account.HasError() || launched.lost || !attempt.course ||
             launched.outcome.end != steering::RunOutcome::End::kFinished;
    const bool news = Merge(std::move(launched.account), total_);
    if (ended_) {
      failed_run_ = true;
      if (launched.lost && !total_.HasError()) RunUnsteered();
      return;
    }
    steering::Journal::Entry entry{std::move(attempt.course).value_or(steering::RunRecord())};
    // The first run also tells what the program is.
    if (news || tree_.runs() == 0) {
      std::vector<steering::Move>& moves = entry.moves.emplace();
      for (const steering::Decision& decision : launched.outcome.decisions)
        moves.push_back(decision.move);
    }
    EndOnTrouble([&] { journal_.Append(entry, loops_, launched.executables); });
    tree_.Add(std::move(entry.course));
  }

  // It finds at least what `run` would.
  void RunUnsteered() {
    const LaunchRequest request = RequestFor(0);
    WriteWholeFile(request.output, "");
    const Recording recording = RecordJob(
        {options_.launcher, CurrentEnvironment(), request.timeout_seconds, request.output},
        request.trace_folder, DepthOf(options_));
    ++launches_;
    Merge(CheckRecording(options_, recording, request.trace_folder), total_);
  }

  void KeepLastRun() {
    const LaunchRequest last = RequestFor(0);
    const fs::path output = folder_ / kProgramOutputName;
    std::error_code ignored;
    const OutputFolder emptied(folder_ / "trace");
    fs::rename(last.trace_folder, emptied.path(), ignored);
    // The program may have written a file of this name.
    RequireReplaceable(output, FileKind::kProgramOutput);
    fs::rename(last.output, output, ignored);
    NoteProgramOutput(output);
    if (failed_run_) ShowEndOf(output);
  }

  void Conclude() {
    const std::optional<std::int64_t> next = tree_.NextDeviations();
    Exploration& search = total_.result.exploration.emplace(Exploration{
        .schedules =
            tree_.runs() - tree_.redundant_runs() + (failed_run_ && total_.info.ranks > 0 ? 1 : 0),
        .launches = launches_,
        .waiting = tree_.CountWanted(std::numeric_limits<std::int64_t>::max())});
    search.finished = !ended_ && !next;
    if (!ended_ && next && *next > 0) search.deviations = *next - 1;
    total_.result.seconds = deadline_.Elapsed();
    // One run leaves these out, but the search tries them.
    std::erase_if(total_.result.gaps, [](const Gap& gap) { return gap.what == kOtherSenders; });
    if (!spent_.empty()) {
      total_.result.gaps.insert(
          total_.result.gaps.begin(),
          {.what = "the search stopped, as " + spent_ + "; --resume goes on", .fatal = true});
    } else if (ended_ && total_.result.verdict(false) == Verdict::kClean) {
      total_.result.gaps.push_back({.what = "a run ended before its schedule did", .fatal = true});
    }
  }

  const ExploreOptions& options_;
  const fs::path folder_;
  const Deadline deadline_;
  const ScratchFolder runs_;
  steering::Journal journal_;
  steering::Loops loops_;
  ScheduleTree tree_;
  Account total_;
  std::int64_t revisions_ = 0;
  std::int64_t launches_ = 0;
  bool has_run_ = false;
  bool alone_ = false;  // runs may have disturbed each other
  bool ended_ = false;  // by a finding, or by a run that cannot be built on
  bool failed_run_ = false;
  std::string spent_;
};

ExitStatus ExploreCommand(ExploreOptions& options) {
  const auto threads = LimitThreads(options);
  // A search is resumed from its folder, so it must not wander to another.
  const Descriptor claim = ClaimOutput(options.output, /*chosen=*/true);
  const fs::path folder = options.output;
  const Inputs inputs{.launcher = options.launcher};
  WithTriageLists(inputs, options).RequireOutsideTrace(folder / "trace");
  const Reporter reporter(options, inputs,
                          {{folder / kJournalName, FileKind::kJournal},
                           {folder / kProgramOutputName, FileKind::kProgramOutput}});
  // It refuses now, and not after the search, a folder that holds other things.
  static_cast<void>(OutputFolder(folder / "trace"));
  std::error_code missing;
  fs::remove(folder / kProgramOutputName, missing);
  NoteProgramOutput(folder / kProgramOutputName);
  Account account;
  {
    const InterruptRelay interrupts;
    account = Search(options).Run();
    Confirm(options, options.output, account);
  }
  return reporter.Conclude(account.info, std::move(account.result), true, std::cerr);
}

}  // namespace

Command DeclareExplore() {
  Command command{"explore", "Rerun the command after -- under its other schedules",
                  "explore -- mpiexec -n 3 ./app"};
  ExploreOptions& options = command.Bind(ExploreCommand);
  command.trailing = {&options.launcher};
  AddOutput(command, options, "Where to keep the search, its last run and the witnesses");
  AddReportOptions(command, options);
  AddLimitOptions(command, options, "Stop after this long, as inconclusive",
                  "Runs side by side; the default is as many as there are cores for");
  command.Add("--bound K", &options.bound, "Finish after the schedules with at most K deviations",
              {.least = 0});
  command.Add("--runs N", &options.runs, "Stop after this many runs, as inconclusive");
  command.Add("--resume", &options.resume, "Go on with the search in the output folder");
  AddDepthOptions(command, options);
  AddSeparate(command, options);
  AddTriageOptions(command, options);
  return command;
}

}  // namespace rmacheck
