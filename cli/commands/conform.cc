#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "checker/library/conform/campaign.h"
#include "checker/library/conform/import.h"
#include "checker/library/conform/reproducer.h"
#include "checker/predict/check_calls.h"
#include "checker/witness/witness.h"
#include "cli/checking/check_recording.h"
#include "cli/checking/launches.h"
#include "cli/checking/verdict.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "cli/files/own_files.h"
#include "cli/files/witness_files.h"
#include "report/report.h"
#include "traces/open_trace.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

using conform::Fault;
using conform::Program;
using conform::Subject;

struct ConformOptions : PlayerOptions, LimitOptions, ReportOptions {
  std::string trace;  // empty for generated programs
  std::vector<std::string> variations;
  std::string only;
  std::int64_t programs = 0;  // 0 for as many as the time allows
  std::uint64_t seed = 1;
};

constexpr double kDefaultSeconds = 50;
constexpr double kLongestLaunch = 8;
// The rest of the time is for shrinking what the last programs find.
constexpr double kShareForNewPrograms = 0.75;
constexpr std::int64_t kDefaultPrograms = 3000;
// A verdict on fewer would say little.
constexpr std::int64_t kFewestPrograms = 200;

struct Part {
  Subject subject;
  const char* name;
  double weight;
};
constexpr Part kParts[] = {{Subject::kLoops, "loops", 1},
                           {Subject::kFiles, "files", 3},
                           {Subject::kWindows, "windows", 3}};

// A comma after a backslash belongs to the value.
std::vector<std::string> SplitValues(const std::string& list) {
  std::vector<std::string> values(1);
  for (std::size_t at = 0; at < list.size(); ++at) {
    const bool escaped = list.compare(at, 2, "\\,") == 0;
    if (escaped || list[at] != ',') {
      values.back() += list[at += escaped ? 1 : 0];
    } else {
      values.emplace_back();
    }
  }
  return values;
}

// Every combination.
std::vector<Settings> ParseVariations(const std::vector<std::string>& options) {
  constexpr std::size_t kMostCombinations = 64;
  std::vector<Settings> all(1);
  for (const std::string& option : options) {
    const std::size_t equals = option.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError("--vary " + option +
                       ": expected NAME=VALUE,VALUE, such as UCX_RCACHE_ENABLE=y,n");
    }
    for (const Settings& others : std::exchange(all, {})) {
      for (const std::string& value : SplitValues(option.substr(equals + 1))) {
        all.emplace_back(others).emplace_back(option.substr(0, equals), value);
      }
    }
    if (all.size() > kMostCombinations) throw InputError("--vary gives over 64 combinations");
  }
  return all;
}

std::string Describe(const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, value] : settings)
    words.push_back(value.empty() ? name + " unset" : name + "=" + value);
  return fmt::format("{}", fmt::join(words, " "));
}

class Conformance {
 public:
  explicit Conformance(const ConformOptions& options)
      : options_(options),
        variations_(ParseVariations(options.variations)),
        seconds_(options.timeout_seconds > 0 || options.programs > 0
                     ? options.timeout_seconds
                     : kDefaultSeconds * static_cast<double>(variations_.size())),
        deadline_(seconds_),
        launches_(options, options.output),
        campaign_(launches_.target()) {}

  // Each part has its share of the time that is left, so that a hang in one does not starve the
  // rest.
  void Explore() {
    std::vector<Part> parts;
    for (const Part& part : kParts) {
      if (options_.only.empty() || options_.only == part.name)
        parts.insert(parts.end(), variations_.size(), part);
    }
    double weights = 0;
    for (const Part& part : parts) weights += part.weight;
    for (std::size_t number = 0; number < parts.size(); weights -= parts[number++].weight) {
      Explore(parts[number], variations_[number % variations_.size()],
              deadline_.Remaining() * parts[number].weight / weights);
    }
  }

  void Examine(const conform::Import& import) {
    if (import.program.ranks != launches_.target().ranks) {
      throw InputError(fmt::format("{}: it has {}, and the launcher starts {}", options_.trace,
                                   Count(import.program.ranks, "rank"), launches_.target().ranks));
    }
    if (!import.whole)
      result_.gaps.push_back(
          {.what = "all but the start of the trace, which is too long to play", .fatal = true});
    if (import.lacks_fatal_call)
      result_.gaps.push_back(
          {.what = "the call in which a rank died, which cannot be played", .fatal = true});
    if (!import.left_out.empty())
      result_.gaps.push_back(
          {.what = fmt::format("what was not played: {}", fmt::join(import.left_out, ", "))});
    for (const Settings& settings : variations_) {
      if (!campaign_.Examine(StageFor(settings, deadline_), import.program) && deadline_.Passed()) {
        result_.gaps.push_back({.what = "the time limit ran out", .fatal = true});
      }
    }
  }

  ExitStatus Conclude(const Reporter& reporter) {
    const conform::Totals& totals = campaign_.totals();
    info_ = {.ranks = launches_.target().ranks, .library = launches_.target().library};
    const std::vector<std::vector<std::string>> outcomes = TryVariations();
    const std::vector<std::filesystem::path> paths =
        NameWitnesses(options_.output, reporter.inputs(), campaign_.faults().size());
    for (std::size_t number = 0; number < paths.size(); ++number)
      Report(campaign_.faults()[number], outcomes[number], paths[number]);
    if (!launches_.trouble().empty())
      result_.gaps.push_back({.what = launches_.trouble(), .fatal = true});
    if (totals.left_out > 0) {
      result_.gaps.push_back({.what = Count(totals.left_out, "program") +
                                      " that would end the job as one above does"});
    }
    if (!options_.deep)
      result_.gaps.push_back({.what = "the library's own frees and leaks: --deep adds those"});
    result_.coverage = {
        .events = totals.calls, .compared = totals.compared, .programs = totals.programs};
    result_.seconds = deadline_.Elapsed();
    return reporter.Announce({info_, result_, options_.strict, {paths.begin(), paths.end()}},
                             std::cout);
  }

 private:
  void Explore(const Part& part, const Settings& settings, double seconds) {
    const conform::Plan plan{part.subject, options_.seed,
                             options_.programs > 0 ? options_.programs : kDefaultPrograms,
                             Deadline(kShareForNewPrograms * seconds)};
    const std::int64_t before = campaign_.totals().programs;
    if (campaign_.Explore(StageFor(settings, Deadline(seconds)), plan)) return;
    const std::int64_t played = campaign_.totals().programs - before;
    result_.gaps.push_back(
        {.what = fmt::format(
             "the programs of {} after the first {}, as the time ran out; --timeout gives more",
             part.name, played),
         .fatal = options_.programs > 0 || played < kFewestPrograms});
  }

  conform::Stage StageFor(const Settings& settings, Deadline deadline) {
    return [this, &settings, deadline](std::span<const Program> programs) {
      if (deadline.Passed()) return conform::Performance();
      return launches_.Play(
          programs, settings,
          seconds_ > 0 ? std::min(kLongestLaunch, deadline.Remaining()) : kLongestLaunch);
    };
  }

  // By fault: a sentence for each setting.
  std::vector<std::vector<std::string>> TryVariations() {
    const std::vector<Fault>& faults = campaign_.faults();
    std::vector<std::vector<std::string>> outcomes(faults.size());
    for (const Settings& settings : variations_) {
      for (std::size_t number = 0; number < faults.size() && !settings.empty(); ++number) {
        const conform::Failure& failure = faults[number].failure;
        const conform::Performance again = launches_.Play({&failure.program, 1}, settings, 1);
        const char* outcome =
            again.played == 0           ? "cannot be played"
            : again.failures[0].empty() ? "passes"
            : std::ranges::count(again.failures[0], failure.symptom, &conform::Failure::symptom) > 0
                ? "fails"
                : "fails in another way";
        outcomes[number].push_back(fmt::format("with {} it {}", Describe(settings), outcome));
      }
    }
    return outcomes;
  }

  void Report(const Fault& fault, const std::vector<std::string>& outcomes,
              const std::filesystem::path& path) {
    sim::Finding finding = fault.failure.finding;
    if (fault.recipe && !fault.recipe->choices.empty()) {
      finding.notes.push_back({"the program has: " + fault.recipe->Describe()});
    }
    if (fault.was_retried && !fault.repeats)
      finding.notes.push_back(
          {"it did not fail again alone, so timing or an earlier program may have a part in it"});
    for (const std::string& outcome : outcomes) finding.notes.push_back({outcome});
    std::vector<std::string> remarks = {kReproducerMark, Headline(finding)};
    for (const sim::Note& note : finding.notes) remarks.push_back(note.before);
    const std::string c_path = ReproducerOf(path);
    conform::Reproducer reproducer = WriteReproducer(fault.failure, info_.library, c_path, remarks);
    WriteWholeFile(path, reproducer.trace, /*owner_only=*/true);
    WriteWholeFile(c_path, reproducer.c_source);
    for (auto* locations : {&finding.sides, &finding.context}) {
      for (sim::Location& location : *locations) {
        info_.sites.push_back(reproducer.sites[location.place.site]);
        location.place.site = static_cast<SiteId>(info_.sites.size() - 1);
      }
    }
    finding.advice = "send " + c_path + " to the library's makers";
    const std::size_t notes = finding.notes.size();
    result_.findings.push_back({std::move(finding), fault.count, std::move(reproducer.trace),
                                std::vector<std::optional<sim::CallInstance>>(notes),
                                std::move(reproducer.c_source)});
  }

  const ConformOptions& options_;
  std::vector<Settings> variations_;
  double seconds_;
  Deadline deadline_;
  Launches launches_;
  conform::Campaign campaign_;
  TraceInfo info_;
  Result result_;
};

// A program that breaks MPI's rules can prove nothing against a library.
Result ErrorsOfProgram(const Trace& calls) {
  Result result = CheckCalls(calls, {});
  std::erase_if(result.findings, [](const ReportedFinding& reported) {
    const sim::Finding& finding = reported.finding;
    return finding.severity != sim::Severity::kError || finding.kind == sim::Kind::kAssertion ||
           finding.kind == sim::Kind::kLeak || finding.sides.front().place.op == Op::kFault;
  });
  result.gaps = {
      {.what = "the library: the trace was not played, as these errors are the program's"}};
  return result;
}

conform::Import ImportOrExplain(const Trace& trace, const std::string& name) {
  if (!trace.info().threads.empty())
    throw InputError(name + ": a trace with threads cannot be played");
  try {
    std::optional<conform::Import> import = conform::ImportTrace(*View(trace, Layer::kData));
    if (import && import->program.events.empty())
      throw InputError(name + ": it has no call that can be played");
    if (import) return std::move(*import);
  } catch (const std::length_error& error) {
    throw InputError(name + ": it is too large to play: " + error.what());
  }
  throw InputError(
      name + ": its calls on windows and files cannot be made into a legal program of their own");
}

ExitStatus ConformCommand(ConformOptions& options) {
  const auto threads = LimitThreads(options);
  const Descriptor claim = ClaimOutput(options.output, options.output_chosen);
  const Reporter reporter(options, {.subject = options.trace,
                                    .other_files = {options.library, options.player},
                                    .launcher = options.launcher});
  std::optional<conform::Import> import;
  if (!options.trace.empty()) {
    const std::unique_ptr<Trace> trace = OpenTrace(options.trace);
    const Result errors = ErrorsOfProgram(*View(*trace, Layer::kCalls));
    if (!errors.findings.empty()) return reporter.Conclude(trace->info(), errors, true, std::cout);
    import = ImportOrExplain(*trace, options.trace);
  }
  Conformance conformance(options);
  import ? conformance.Examine(*import) : conformance.Explore();
  return conformance.Conclude(reporter);
}

}  // namespace

Command DeclareConform() {
  Command command{"conform", "Test the MPI library of the launcher after --",
                  "conform -- mpiexec -n 2"};
  ConformOptions& options = command.Bind(ConformCommand);
  command.trailing = {&options.launcher};
  command.Add("TRACE", &options.trace, "Play this trace or witness, and not generated programs");
  AddOutput(command, options, "Where to keep each failure, as a trace and in C");
  AddReportOptions(command, options);
  AddLimitOptions(command, options, "Stop after this long; the default is 50 for each setting");
  AddDeep(command, options.deep);
  command.Add("--vary NAME=A,B", &options.variations,
              "Try each value of a variable, or of a hint in lower case");
  command.Add("--only", &options.only, "Generate programs of one kind",
              {.choices = {"windows", "files", "loops"}});
  command.Add("--programs N", &options.programs,
              "Play this many of each kind, however long it takes");
  command.Add("--seed N", &options.seed, "Generate other programs");
  command.Add("--directory DIR", &options.directory,
              "Where the programs' files go; every node must see it");
  AddLibrary(command, options.library);
  command.Add("--player FILE", &options.player,
              "The player that the source bundle has built for the launcher's nodes");
  return command;
}

}  // namespace rmacheck
