#include <tbb/global_control.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "checker/deadline.h"
#include "cli/command_line.h"
#include "cli/manuals.h"
#include "cli/output_claim.h"
#include "cli/recording.h"
#include "models/syntax/source.h"

namespace rmacheck {
namespace {

// The first Ctrl-C gives a report of what is known, and the second ends the process.
void EndChecksOnInterrupt() {
  const sigset_t heeded = HeededInterrupts();
  struct sigaction action {};
  action.sa_handler = [](int) { Deadline::interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  if (sigismember(&heeded, SIGINT) == 1) sigaction(SIGINT, &action, nullptr);
}

class CommandLine : RecordingCommandLine {
 public:
  CommandLine() {
    CLI::App& run = Add("run", "Record the command after --, then check it",
                        "run -- mpiexec -n 4 ./app", RunCommand);
    AddOutput(run, "Where to keep the trace and the witnesses");
    AddVerdictOptions(run, "End the job after this long; checking gets as long again");
    AddDepthOptions(run);
    AddSeparate(run);
    AddExpectAbort(run);
    run.add_option("--schedule", options_.input, "Force the schedule of this witness")
        ->type_name("WITNESS");
    run.add_flag("--confirm", options_.confirm,
                 "Rerun the program to make each predicted finding happen");
    AddExplore();

    AddRecord();

    CLI::App& check =
        Add("check", "Check a trace in its own schedule and in others, or a model in all",
            "check app.trace", CheckCommand);
    AddOutput(check, "Where to keep the witnesses");
    AddVerdictOptions(check, "Stop after this long, as inconclusive");
    check
        .add_option("TRACE|MODEL", options_.input,
                    "A recorded folder, a .rmt trace or a .rma model")
        ->type_name("")
        ->required();
    AddSeparate(check);
    AddExpectAbort(check);
    CLI::Option* const distributed =
        check.add_flag("--distributed", options_.distributed,
                       "Share the trace out among the processes that mpiexec or srun has started");
    AddLibrary(check)->needs(distributed);
    AddModelOptions(check);

    CLI::App& replay = Add("replay", "Step through the schedule of a trace or a witness",
                           "replay rmacheck.out/1.rmt", ReplayCommand);
    replay.add_option("--from", options_.first_step, "The first step to show")
        ->type_name("STEP")
        ->check(AtLeast(1, 60));
    replay.add_option("--to", options_.last_step, "The last step to show, and the state after it")
        ->type_name("STEP")
        ->check(AtLeast(1, 60));
    replay.add_flag("--step", options_.interactive, "Wait for Enter after each step");
    replay
        .add_option("--show", options_.shown,
                    "After the last step, print the bytes of window 1 (1), of it at rank 0 (1@0), "
                    "of a file, or of all (all)")
        ->type_name("WHAT");
    replay.add_option("--bytes", options_.shown_bytes, "The part of each that --show prints")
        ->type_name("FIRST..LAST")
        ->capture_default_str();
    replay.add_flag("--deep", options_.deep,
                    "Step through the library's events in place of the file calls");
    AddVerdictOptions(replay, "Stop after this long, as inconclusive");
    AddInput(replay);

    AddConform();
    AddTools();
    AddDump();
    Add("explain", "Say what a kind of finding means, or list the kinds", "explain rma-race",
        ExplainCommand)
        .add_option("KIND", options_.input, "The word in brackets after error or warning")
        ->type_name("");
    for (CLI::App* command : {&run, &check, &replay, app_.get_subcommand("explore")})
      AddTriageOptions(*command);
  }

  int Run(int argc, char** argv) {
    // For tools/install.
    const std::string_view verb = argc > 1 ? argv[1] : "";
    if (verb == "man-page" || verb == "bash-completion") {
      (verb == "man-page" ? WriteManPage : WriteCompletion)(app_, std::cout);
      return kExitClean;
    }
    if (const std::optional<int> status = Parse(argc, argv)) return *status;
    options_.has_model_option = std::ranges::any_of(
        model_options_, [](const CLI::Option* option) { return option->count() > 0; });
    std::optional<tbb::global_control> threads;
    if (options_.jobs > 0)
      threads.emplace(tbb::global_control::max_allowed_parallelism, options_.jobs);
    Descriptor claim(-1);
    if (verb == "explore" || verb == "conform" || (verb == "run" && !OwnRank(options_))) {
      // A search is resumed from its folder, so it must not wander to another.
      claim =
          ClaimOutput(options_.output,
                      verb == "explore" || app_.get_subcommands().front()->count("--output") > 0);
    }
    options_.shows_seconds = verb == "run" || (verb == "check" && !options_.distributed);
    if (options_.shows_seconds) EndChecksOnInterrupt();
    return Execute();
  }

 private:
  void AddExplore() {
    CLI::App& explore = Add("explore", "Rerun the command after -- under its other schedules",
                            "explore -- mpiexec -n 3 ./app", ExploreCommand);
    AddOutput(explore, "Where to keep the search, its last run and the witnesses");
    AddVerdictOptions(explore, "Stop after this long, as inconclusive");
    explore.get_option("--jobs")->description(
        "Runs side by side; the default is as many as there are cores for");
    explore
        .add_option("--bound", options_.bound,
                    "Finish after the schedules with at most K deviations")
        ->type_name("K")
        ->check(AtLeast(0));
    explore.add_option("--runs", options_.runs, "Stop after this many runs, as inconclusive")
        ->type_name("N")
        ->check(AtLeast(1));
    explore.add_flag("--resume", options_.resume, "Go on with the search in the output folder");
    AddDepthOptions(explore);
    AddSeparate(explore);
  }

  void AddConform() {
    CLI::App& conform = Add("conform", "Test the MPI library of the launcher after --",
                            "conform -- mpiexec -n 2", ConformCommand);
    conform
        .add_option("TRACE", options_.input,
                    "Play this trace or witness, and not generated programs")
        ->type_name("");
    AddOutput(conform, "Where to keep each failure, as a trace and in C");
    AddVerdictOptions(conform, "Stop after this long; the default is 50 for each setting");
    AddDeep(conform);
    conform
        .add_option("--vary", options_.variations,
                    "Try each value of a variable, or of a hint in lower case")
        ->type_name("NAME=A,B")
        ->allow_extra_args(false);
    conform.add_option("--only", options_.only, "Generate programs of one kind")
        ->type_name("")
        ->check(CLI::IsMember({"windows", "files", "loops"}));
    conform
        .add_option("--programs", options_.programs,
                    "Play this many of each kind, however long it takes")
        ->type_name("N")
        ->check(AtLeast(1));
    conform.add_option("--seed", options_.seed, "Generate other programs")->type_name("N");
    conform
        .add_option("--directory", options_.directory,
                    "Where the programs' files go; every node must see it")
        ->type_name("DIR");
    AddLibrary(conform);
    conform
        .add_option("--player", options_.player,
                    "The player that the source bundle has built for the launcher's nodes")
        ->type_name("FILE");
  }

  void AddOutput(CLI::App& command, const char* meaning) {
    command.add_option("-o,--output", options_.output, meaning)
        ->type_name("DIR")
        ->capture_default_str();
  }

  CLI::Option* AddLibrary(CLI::App& command) {
    return command
        .add_option("--library", options_.library,
                    "The MPI library to load, if it is not the launcher's own")
        ->type_name("FILE");
  }

  void AddExpectAbort(CLI::App& command) {
    command
        .add_option("--expect-abort", options_.expected_aborts,
                    "Jobs whose program and arguments contain this may end early; * is any text")
        ->type_name("PATTERN")
        ->allow_extra_args(false);
  }

  void AddSeparate(CLI::App& command) {
    command.add_flag("--separate", options_.separate,
                     "Check loads and stores under MPI's separate memory model");
  }

  void AddVerdictOptions(CLI::App& command, const char* timeout_meaning) {
    command.add_option("--json", options_.json, "Also write the report as JSON")->type_name("FILE");
    command
        .add_option("--html", options_.html, "Also write a page with a timeline of each finding")
        ->type_name("FILE");
    command.add_option("--sarif", options_.sarif, "Also write the report as SARIF 2.1.0")
        ->type_name("FILE");
    command.add_option("--junit", options_.junit, "Also write the report as JUnit XML")
        ->type_name("FILE");
    command
        .add_option("--source-root", options_.source_root,
                    "Show source from this folder alone; the default is the current repository")
        ->type_name("DIR");
    command.add_flag("--strict", options_.strict, "Let warnings count as findings");
    AddTimeout(command, timeout_meaning);
    command
        .add_option("-j,--jobs", options_.jobs, "Threads to check with; the default is all cores")
        ->type_name("N")
        ->check(CLI::Range(1, 4096).description(""));
  }

  void AddTriageOptions(CLI::App& command) {
    const auto add = [&](const char* name, auto& value, const char* meaning) {
      command.add_option(name, value, meaning)
          ->type_name("FILE")
          ->allow_extra_args(false)
          ->group("Known findings");
    };
    add("--suppressions", options_.suppressions, "Set aside the findings that this file matches");
    add("--write-suppressions", options_.write_suppressions,
        "Add an entry for each reported finding to this file");
    add("--baseline", options_.baseline, "Set aside the findings that this file lists");
    add("--write-baseline", options_.write_baseline, "List this run's findings in this file");
  }

  void AddDump() {
    CLI::App& dump = Add("dump", "Print a trace as text, which check reads back, or for a viewer",
                         "dump --format perfetto --rank 0..3 app.trace > app.json", DumpCommand);
    dump.add_option("--format", options_.format, "Perfetto's trace JSON, or a graph for Graphviz")
        ->type_name("")
        ->check(CLI::IsMember({"text", "perfetto", "dot"}))
        ->capture_default_str();
    dump.add_option("--rank", options_.chosen_ranks, "Only these ranks, such as 0,4..7")
        ->type_name("RANKS");
    dump.add_option("--window", options_.chosen_window, "Only the calls on each rank's Nth window")
        ->type_name("N")
        ->check(AtLeast(1));
    dump.add_option("--time", options_.chosen_times,
                    "Only the calls within these seconds of the run")
        ->type_name("FROM..TO");
    AddInput(dump);
  }

  void AddModelOptions(CLI::App& command) {
    model_options_ = {
        command
            .add_option("-D", options_.definitions,
                        "Set a parameter; 2..6 or 2,4,8 tries each value in turn")
            ->type_name("NAME=VALUE")
            ->allow_extra_args(false),
        command.add_option("--input", options_.model_input, "A recorded run for the model to read")
            ->type_name("TRACE"),
        command
            .add_option("--memory", options_.megabytes,
                        "Stop at this resident size, as inconclusive")
            ->type_name("MB")
            ->check(AtLeast(1)),
        command
            .add_option("--random", options_.random_runs,
                        "Hunt with this many random runs, and prove nothing")
            ->type_name("RUNS")
            ->check(AtLeast(1)),
        command.add_option("--seed", options_.seed, "For --random")->type_name("N"),
        command.add_flag("--stateless", options_.stateless,
                         "Store no states, and count the runs that differ"),
        command.add_flag("--no-symmetry", options_.no_symmetry, "Tell all ranks and threads apart"),
        command.add_flag("--no-reduction", options_.no_reduction,
                         "Interleave every call, load and store")};
    for (CLI::Option* option : model_options_) option->group("Options for models");
  }

  void AddInput(CLI::App& command) {
    command.add_option("TRACE", options_.input, "A recorded folder, or a .rmt file")
        ->type_name("")
        ->required();
  }

  std::vector<CLI::Option*> model_options_;
};

}  // namespace
}  // namespace rmacheck

int main(int argc, char** argv) {
  return rmacheck::ReportingErrors([&]() -> int {
    try {
      return rmacheck::CommandLine().Run(argc, argv);
    } catch (const rmacheck::model::ModelError& error) {
      std::istringstream lines(error.what());
      for (std::string line; std::getline(lines, line);)
        std::cerr << rmacheck::Printable(line) << '\n';
      return rmacheck::kExitBadInput;
    }
  });
}
