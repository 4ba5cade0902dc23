#include "cli/checking/exploration.h"

#include <fmt/format.h>
#include <tbb/info.h>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>

#include "checker/causes/program_causes.h"
#include "checker/merge.h"
#include "checker/predict/check_calls.h"
#include "checker/races/other_senders.h"
#include "checker/systems/program/drivers/decisions.h"
#include "checker/systems/program/drivers/journal.h"
#include "cli/checking/check_recording.h"
#include "cli/checking/progress.h"
#include "cli/checking/workers.h"
#include "cli/files/file_guard.h"
#include "cli/files/own_files.h"
#include "cli/recording/recording.h"
#include "launch/output_folder.h"
#include "launch/program_file.h"

namespace rmacheck {

namespace {

namespace fs = std::filesystem;
using steering::Trial;
using steering::TrialResult;

constexpr std::size_t kLinesOfOutput = 10;
// Workers are given up once this many have failed over runs that then went well.
constexpr int kMostFalseAlarms = 3;
// A failing run is compared with the first passing one, and the latest.
constexpr std::size_t kMostPassingKept = 64;

// A run that is made as an ordinary job.
struct Attempt {
  Trial trial;
  bool failed_in_worker = false;
  Launched launched;
  std::optional<steering::Course> course;
  bool diverged = false;

  // It may be the work of another run at the same time, on a file that both use.
  [[nodiscard]] bool suspect() const {
    return diverged || launched.account.result.verdict(false) != Verdict::kClean;
  }
};

std::string SettingsOf(const ExploreOptions& options) {
  return fmt::format("{}\n{} {} {} {}{}", fmt::join(options.launcher, "\n"), options.data,
                     options.deep, options.separate, options.fail, options.file_model);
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
  Search(const ExploreOptions& options, const std::string& program, const Reporter& reporter)
      : options_(options),
        program_(FindProgram(program, ".")),
        reporter_(reporter),
        folder_(options.output),
        deadline_(options.timeout_seconds),
        runs_(folder_, "runs-"),
        files_(folder_),
        journal_(folder_ / kJournalName, SettingsOf(options)),
        agenda_(NewAgenda()) {}

  Account Run() && {
    options_.resume ? Resume() : journal_.Clear();
    HireWorkers();
    for (bool has_work = true; has_work && !ended_; progress_.Show(Status())) {
      EndOnTrouble([&] {
        if (workers_) RunInWorkers();
        has_work = RunAsJobs();
        journal_.Flush();
      });
    }
    workers_.reset();
    EndOnTrouble([&] { files_.PutBack(); });
    if (has_run_ && options_.repair.empty()) EndOnTrouble([&] { KeepLastRun(); });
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

  [[nodiscard]] steering::Agenda NewAgenda() const {
    return steering::Agenda({options_.has_bound ? std::optional(options_.bound) : std::nullopt,
                             options_.random_runs, options_.seed});
  }

  [[nodiscard]] LaunchRequest RequestFor(std::size_t slot) {
    const fs::path folder = runs_.path() / std::to_string(slot);
    CreateFolder(folder);
    has_run_ = true;
    return {folder / "trace",
            folder / kProgramOutputName,
            deadline_.Remaining(),
            &loops_,
            files_.folder(),
            options_.fail,
            [this](const Account& account) { return !reporter_.HasNewError(account); },
            &passing_};
  }

  // Runs that use files would get in each other's way. Only rmacheck's own MPI can tell for sure.
  [[nodiscard]] std::size_t Width() const {
    const bool on_own_mpi = !options_.ranks.empty();
    const bool has_files = total_.result.coverage.files > 0;
    std::int64_t width = options_.jobs;
    if (width == 0 && !has_files)
      width = tbb::info::default_concurrency() / (on_own_mpi ? 1 : std::max(total_.info.ranks, 1));
    return alone_ || (on_own_mpi && has_files)
               ? 1
               : std::clamp<std::int64_t>(width, 1, kMostJobsAtOnce);
  }

  [[nodiscard]] std::int64_t RunsLeft() const {
    return options_.runs > 0 ? options_.runs - launches_ - in_workers_ : INT64_MAX;
  }
  [[nodiscard]] bool IsOutOfTime() const {
    return InterruptRelay::Latest() != 0 || deadline_.Passed();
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
    return fmt::format(
        "rmacheck: {} run, {} or more to go, now with {}, {:.0f} s",
        Count(agenda_.CountSchedules() + agenda_.random_runs(), "schedule"), agenda_.CountWanted(),
        Count(agenda_.NextDeviations().value_or(0), "deviation"), deadline_.Elapsed());
  }

  void Resume() {
    journal_.Read(loops_, [&](steering::Journal::Entry entry) {
      try {
        agenda_.Add(std::move(entry.course));
      } catch (const std::out_of_range&) {
        journal_.Refuse("its runs do not fit together");
      }
      if (!entry.moves || ended_) return;
      steering::SocketChannel channel;
      steering::ScheduleDriver driver(std::move(*entry.moves));
      Launched again = LaunchSteered(options_, RequestFor(0), channel, driver);
      files_.PutBack();
      // Without it, the report would lack what that run found.
      ended_ = again.cut_short;
      ends_early_ |= again.outcome.end != steering::RunOutcome::End::kFinished;
      Meet(again.executables);
      Merge(std::move(again.account), total_);
    });
    revisions_ = loops_.revisions();
  }

  // A worker runs the program and nothing else, so a script or a tool in front of it rules them
  // out.
  void HireWorkers() {
    workers_.reset();
    if (!options_.ranks.empty() && !options_.data && !options_.deep && !options_.separate &&
        options_.file_model.empty() && false_alarms_ < kMostFalseAlarms && is_direct_)
      workers_.emplace(JobOf(options_, RequestFor(0)), runs_.path(), loops_);
  }

  void Meet(const std::vector<std::string>& executables) {
    if (!executables_.empty()) return;
    executables_ = executables;
    std::error_code unknown;
    const bool is_direct =
        executables.size() == 1 && fs::equivalent(executables.front(), program_, unknown);
    if (std::exchange(is_direct_, is_direct) != is_direct) HireWorkers();
  }

  std::vector<Trial> TakeTrials(std::size_t count) {
    std::vector<Trial> trials;
    while (trials.size() < count && std::ssize(trials) < RunsLeft()) {
      std::optional<Trial> trial = agenda_.Take();
      if (!trial) break;
      trials.push_back(std::move(*trial));
    }
    return trials;
  }

  void FeedWorkers() {
    while (workers_->busy() < Width() && queued_.empty() && loops_.revisions() == revisions_ &&
           !IsOutOfTime()) {
      std::vector<Trial> trials = TakeTrials(workers_->appetite());
      if (trials.empty()) return;
      in_workers_ += std::ssize(trials);
      workers_->Give(std::move(trials));
    }
  }

  // Until some run has to be made as a job, or none is left.
  void RunInWorkers() {
    for (FeedWorkers(); workers_->busy() > 0; FeedWorkers(), progress_.Show(Status())) {
      Workers::Batch batch = workers_->Await([&] { return IsOutOfTime(); });
      const auto is_routine = [](const TrialResult& result) {
        return result.kind == TrialResult::Kind::kRoutine;
      };
      // The worker need not wait for the bookkeeping.
      if (!batch.results.empty() && std::ranges::all_of(batch.results, is_routine)) FeedWorkers();
      in_workers_ -= std::ssize(batch.trials);
      for (std::size_t number = 0; number < batch.trials.size(); ++number) {
        Trial& trial = batch.trials[number];
        if (!batch.results.empty()) {
          Take(std::move(trial), std::move(batch.results[number]));
        } else if (batch.trials.size() > 1 || IsOutOfTime()) {
          agenda_.GiveBack(trial);
        } else {
          queued_.push_back({std::move(trial), /*failed_in_worker=*/true});
        }
      }
      if (batch.results.empty() && workers_->busy() == 0) files_.PutBack();
      journal_.Flush();
    }
    files_.PutBack();
    if (!workers_->refusal().empty()) {
      std::cerr << "rmacheck: each run starts the program anew, which is slower, as "
                << Printable(workers_->refusal()) << '\n';
      false_alarms_ = kMostFalseAlarms;
      workers_.reset();
    }
    if (loops_.revisions() != revisions_) StartAgain();
  }

  void Take(Trial trial, TrialResult result) {
    // Only a job tells what the program is.
    if (result.kind >= TrialResult::Kind::kNews ||
        (result.kind == TrialResult::Kind::kRoutine && !agenda_.has_begun())) {
      queued_.push_back({std::move(trial), result.kind == TrialResult::Kind::kFaulty});
      return;
    }
    ++launches_;
    if (result.kind == TrialResult::Kind::kProbed) return agenda_.GiveBack(trial);
    AddUp(result.coverage, total_.result.coverage);
    total_.result.states += result.states;
    NotePassing(trial, result.course);
    Add({std::move(result.course)});
  }

  void NotePassing(const Trial& trial, const steering::Course& course) {
    if (!course.record || course.record->redundant || course.fault != steering::Fault()) return;
    if (passing_.size() == kMostPassingKept) passing_.erase(passing_.begin() + 1);
    std::vector<steering::Move>& moves = passing_.emplace_back();
    for (const auto& step : trial.plan) moves.push_back(step.node->moves[step.move]);
    for (const auto& turn : course.record->turns) moves.push_back(turn.moves[turn.chosen]);
  }

  void Add(steering::Journal::Entry entry) {
    journal_.Append(entry, loops_, executables_);
    agenda_.Add(std::move(entry.course));
  }

  void Try(Attempt& attempt, const LaunchRequest& request) const {
    steering::SocketChannel channel;
    steering::TrialDriver driver(attempt.trial, channel);
    attempt.launched = LaunchSteered(options_, request, channel, driver.driver());
    attempt.course = driver.TakeCourse(attempt.launched.outcome);
    attempt.diverged = driver.diverged();
  }

  // False if there is nothing to run, or no budget.
  bool RunAsJobs() {
    std::vector<Attempt> attempts;
    if (!queued_.empty()) {
      attempts.push_back(std::move(queued_.front()));
      queued_.pop_front();
    } else if (std::optional<Trial> first = agenda_.Take()) {
      attempts.push_back({std::move(*first)});
    }
    if (attempts.empty() || IsSpent()) return false;
    for (Trial& trial : TakeTrials(
             workers_ ? 0
                      : std::min<std::int64_t>(static_cast<std::int64_t>(Width()), RunsLeft()) - 1))
      attempts.push_back({std::move(trial)});
    std::vector<std::future<void>> futures;
    for (std::size_t slot = 0; slot < attempts.size(); ++slot) {
      futures.push_back(std::async(slot == 0 ? std::launch::deferred : std::launch::async,
                                   &Search::Try, this, std::ref(attempts[slot]), RequestFor(slot)));
    }
    for (std::future<void>& future : futures) future.get();
    launches_ += std::ssize(attempts);
    alone_ |= files_.HasFiles();
    files_.PutBack();
    if (loops_.revisions() != revisions_) {
      StartAgain();
      return true;
    }
    for (Attempt& attempt : attempts) {
      const bool disturbed =
          attempts.size() > 1 && !attempt.launched.outcome.probed && attempt.suspect();
      alone_ |= disturbed;
      disturbed || attempt.launched.outcome.probed ? agenda_.GiveBack(attempt.trial)
                                                   : Take(std::move(attempt));
    }
    return true;
  }

  // Earlier runs took a loop to wait that gives up, and so left out some of its rounds.
  void StartAgain() {
    revisions_ = loops_.revisions();
    queued_.clear();
    agenda_ = NewAgenda();
    journal_.Clear();
    total_.result = {};
    HireWorkers();
  }

  void Take(Attempt attempt) {
    Launched& launched = attempt.launched;
    if (launched.cut_short && !launched.account.HasError()) {
      // The first run's gaps tell where it stood.
      if (!agenda_.has_begun()) Merge(std::move(launched.account), total_);
      return agenda_.GiveBack(attempt.trial);
    }
    const bool finished = launched.outcome.end == steering::RunOutcome::End::kFinished;
    const bool has_error = launched.account.HasError();
    // The worker that saw it has stopped telling of it, so none of them can be relied on.
    if (attempt.failed_in_worker && !attempt.suspect() && workers_) {
      ++false_alarms_;
      HireWorkers();
    }
    ended_ = reporter_.HasNewError(launched.account) || launched.lost || !attempt.course ||
             (!finished && !has_error);
    ends_early_ |= !finished;
    const bool news = Merge(std::move(launched.account), total_);
    if (ended_) {
      failed_run_ = true;
      if (launched.lost && !total_.HasError()) RunUnsteered();
      return;
    }
    if (!has_error) NotePassing(attempt.trial, *attempt.course);
    steering::Journal::Entry entry{std::move(attempt.course).value_or(steering::Course())};
    // The first run also tells what the program is.
    if (news || !agenda_.has_begun()) {
      std::vector<steering::Move>& moves = entry.moves.emplace();
      for (const steering::Decision& decision : launched.outcome.decisions)
        moves.push_back(decision.move);
    }
    Meet(launched.executables);
    Add(std::move(entry));
  }

  // It finds at least what `run` would.
  void RunUnsteered() {
    const LaunchRequest request = RequestFor(0);
    WriteWholeFile(request.output, "");
    const Recording recording =
        RecordJob(JobOf(options_, request), request.trace_folder, DepthOf(options_));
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
    const std::optional<std::int64_t> next = agenda_.NextDeviations();
    Exploration& search = total_.result.exploration.emplace(Exploration{
        .schedules = agenda_.CountSchedules() + (failed_run_ && total_.info.ranks > 0 ? 1 : 0),
        .launches = launches_,
        .random = agenda_.random_runs(),
        .waiting = agenda_.CountWanted()});
    search.finished = !ended_ && !next;
    if (!ended_ && next && *next > 0 && options_.random_runs == 0) search.deviations = *next - 1;
    total_.result.seconds = deadline_.Elapsed();
    std::vector<Gap>& gaps = total_.result.gaps;
    // One run leaves these out, but the search tries them.
    std::erase_if(gaps, [](const Gap& gap) {
      return gap.what == kOtherSenders || gap.what == kOtherWriters;
    });
    if (!spent_.empty()) {
      gaps.insert(gaps.begin(), {.what = "the search stopped, as " + spent_ + "; --resume goes on",
                                 .fatal = true});
    } else if (ended_ && total_.result.verdict(false) == Verdict::kClean) {
      gaps.push_back({.what = "a run ended before its schedule did", .fatal = true});
    } else if (!ended_ && ends_early_) {
      gaps.push_back({.what = "what lies behind a finding that is set aside, and that ends its run",
                      .fatal = true});
    } else if (!ended_ && options_.random_runs > 0) {
      gaps.push_back({.what = "the schedules that no random run took", .fatal = true});
    }
  }

  const ExploreOptions& options_;
  const fs::path program_;
  bool is_direct_ = ExamineProgram(program_) == Linkage::kDynamicMpi;  // it makes the calls itself
  const Reporter& reporter_;
  const fs::path folder_;
  const Deadline deadline_;
  const ScratchFolder runs_;
  FileGuard files_;
  steering::Journal journal_;
  steering::Loops loops_;
  steering::Agenda agenda_;
  std::optional<Workers> workers_;
  std::deque<Attempt> queued_;  // by the workers
  std::deque<std::vector<steering::Move>> passing_;
  std::vector<std::string> executables_;
  Progress progress_;
  Account total_;
  std::int64_t revisions_ = 0;
  std::int64_t launches_ = 0;
  std::int64_t in_workers_ = 0;
  int false_alarms_ = 0;
  bool has_run_ = false;
  bool alone_ = false;       // runs may have disturbed each other
  bool ended_ = false;       // by a finding, or by a run that cannot be built on
  bool ends_early_ = false;  // some run has
  bool failed_run_ = false;
  std::string spent_;
};

}  // namespace

Account Explore(const ExploreOptions& options, const std::string& program,
                const Reporter& reporter) {
  Account account = Search(options, program, reporter).Run();
  if (!reporter.HasNewError(account) || options.random_runs > 0) return account;
  const auto search_again = [&](const std::string& repair, double seconds) {
    const ScratchFolder scratch(options.output, "repair-");
    ExploreOptions changed = options;
    changed.output = scratch.path();
    changed.repair = repair;
    changed.timeout_seconds = seconds;
    changed.resume = false;
    return Search(changed, program, reporter).Run();
  };
  try {
    const double left = std::max(options.timeout_seconds - account.result.seconds, 1e-9);
    causes::FindCausesInProgram(*OpenJob(options, fs::path(options.output) / "trace"), search_again,
                                options.timeout_seconds > 0 ? left : 0, account);
  } catch (const InputError& error) {
    account.result.gaps.push_back({.what = std::string("repairs, as ") + error.what()});
  }
  return account;
}

}  // namespace rmacheck
