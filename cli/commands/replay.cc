#include <charconv>
#include <iostream>

#include "checker/check.h"
#include "checker/deadline.h"
#include "checker/stepper.h"
#include "checker/systems/program/drivers/decisions.h"
#include "cli/checking/check_recording.h"
#include "cli/checking/verdict.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "report/steps.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

struct ReplayCommandOptions : LimitOptions, ReportOptions {
  std::string trace;
  std::int64_t first_step = 1;
  std::int64_t last_step = 0;  // 0 for a default number of steps
  bool interactive = false;
  std::string shown;  // the windows and files to show
  std::string shown_bytes = "0..1023";
  bool library_layer = false;
  bool changes = false;
};

// More than any witness that starts where its run does.
constexpr std::int64_t kStepsShown = 20'000;
constexpr std::size_t kSnapshotsShown = 8;

// False if the user wants no more.
bool AskToGoOn(bool& interactive) {
  std::cout << "        [Enter: next, c: continue, q: stop] " << std::flush;
  std::string answer;
  if (!std::getline(std::cin, answer) || answer == "c") interactive = false;
  return answer != "q";
}

ByteRange ParseBytes(const std::string& text) {
  constexpr std::int64_t kMostShown = 1 << 26;
  const char* end = text.data() + text.size();
  ByteRange range{-1, -1};
  const char* dots = std::from_chars(text.data(), end, range.begin).ptr;
  if (!std::string_view(dots, end).starts_with("..") ||
      std::from_chars(dots + 2, end, range.end).ptr != end || range.begin < 0 ||
      range.end < range.begin || range.end - range.begin >= kMostShown ||
      range.end > std::int64_t{1} << 60) {
    throw InputError("--bytes " + text +
                     ": expected a range such as 4096..8191, of at most 64 MiB");
  }
  return {range.begin, range.end + 1};
}

void Show(const std::string& wanted, const std::vector<bytes::Snapshot>& snapshots) {
  std::string names;
  bool found = false;
  for (const bytes::Snapshot& snapshot : snapshots) {
    const std::string& name = snapshot.name;
    names += (names.empty() ? "" : ", ") + name;
    if (wanted == "all" || wanted == name || name.starts_with(wanted + '@') ||
        name.ends_with('/' + wanted)) {
      WriteSnapshot(snapshot, std::cout);
      found = true;
    }
  }
  if (found) return;
  throw InputError("--show " + wanted + ": after this step " +
                   (names.empty() ? "there is no window or file; choose an earlier one with --to"
                                  : "there is only " + names));
}

// Whether it is the witness of a model or of a steered run, whose first calls tell.
bool HasOwnWords(const Trace& trace) {
  for (Rank rank = 0; rank < trace.info().ranks; ++rank) {
    const std::unique_ptr<EventReader> reader = trace.Open(rank);
    for (const Event& event : reader->Read()) {
      const std::string& file = UserFrame(trace.info().sites[event.site]).file;
      if (steering::IsDecision(event) || IsModel(file)) return true;
    }
  }
  return false;
}

ExitStatus ReplayCommand(const ReplayCommandOptions& options) {
  const auto threads = LimitThreads(options);
  if (options.last_step != 0 && options.last_step < options.first_step) {
    throw InputError("--to must not come before --from");
  }
  if (IsModel(options.trace)) {
    throw InputError(options.trace +
                     ": a model has many schedules; check it, and replay a witness");
  }
  const Reporter reporter(options, {.subject = options.trace});
  const std::unique_ptr<Trace> trace = OpenRecording(options.trace);
  const Deadline deadline(options.timeout_seconds);
  bool interactive = options.interactive;
  ReplayOptions replay{.first_step = options.first_step};
  if (!options.shown.empty() || trace->info().has_data)
    replay.contents = ParseBytes(options.shown_bytes);
  const bool inside = options.library_layer || IsLibraryLayer(*trace);
  const std::unique_ptr<Trace> view = View(*trace, inside ? Layer::kLibrary : Layer::kData);
  std::optional<BriefSteps> brief;
  if (!options.changes && !interactive && HasOwnWords(*trace))
    brief.emplace(trace->info(), reporter.sources());
  const ReplayEnd end = Replay(*view, replay, [&](const ReplayStep& step) {
    brief ? brief->Write(step, std::cout)
          : WriteStep(trace->info(), reporter.sources(), step, std::cout);
    const bool last = options.last_step != 0 ? step.number == options.last_step
                                             : step.number - options.first_step + 1 == kStepsShown;
    return !last && (interactive ? AskToGoOn(interactive) : !deadline.Passed());
  });
  brief ? brief->Finish(end, std::cout)
        : WriteReplayEnd(trace->info(), reporter.sources(), end, std::cout);
  if (options.shown.empty()) {
    for (const bytes::Snapshot& snapshot :
         std::span(end.contents).first(std::min(end.contents.size(), kSnapshotsShown))) {
      WriteSnapshot(snapshot, std::cout);
    }
  } else {
    Show(options.shown, end.contents);
  }
  Result result =
      Check(*trace, {.timeout_seconds = options.timeout_seconds, .other_schedules = false});
  result.gaps.push_back({.what = "other schedules than this one: rmacheck check covers those"});
  return reporter.Conclude(trace->info(), std::move(result), false, std::cout);
}

}  // namespace

Command DeclareReplay() {
  Command command{"replay", "Step through the schedule of a trace or a witness",
                  "replay rmacheck.out/1.rmt"};
  ReplayCommandOptions& options = command.Bind(ReplayCommand);
  const OptionTraits step{.most = std::int64_t{1} << 60};
  command.Add("--from STEP", &options.first_step, "The first step to show", step);
  command.Add("--to STEP", &options.last_step, "The last step to show, and the state after it",
              step);
  command.Add("--step", &options.interactive, "Wait for Enter after each step");
  command.Add("--changes", &options.changes,
              "Show what each step begins and ends, also for a model or a steered run");
  command.Add("--show WHAT", &options.shown,
              "After the last step, print the bytes of window 1 (1), of it at rank 0 (1@0), "
              "of a file, or of all (all)");
  command.Add("--bytes FIRST..LAST", &options.shown_bytes, "The part of each that --show prints",
              {.shows_default = true});
  command.Add("--deep", &options.library_layer,
              "Step through the library's events in place of the file calls");
  AddReportOptions(command, options);
  AddLimitOptions(command, options);
  command.Add("TRACE", &options.trace, "A recorded folder, or a .rmt file", {.required = true});
  AddTriageOptions(command, options);
  return command;
}

}  // namespace rmacheck
