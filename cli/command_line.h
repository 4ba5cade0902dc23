// The part of the command line that the source bundle's rmacheck has too. It is all in this header
// because the parser takes long to compile.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <optional>
#include <string_view>

#include "cli/commands.h"
#include "traces/printable.h"
#include "traces/suggestion.h"
#include "traces/trace.h"
#include "traces/version.h"

namespace rmacheck {

inline constexpr const char* kStatuses =
    "Exit status: 0 clean, 1 findings, 2 bad usage or input, 3 inconclusive.";

inline std::vector<std::string> LongOptionsOf(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

// The upper bound leaves room for arithmetic.
inline CLI::Validator AtLeast(std::int64_t lowest, int bits = 40) {
  return CLI::Range(lowest, std::int64_t{1} << bits).description("");
}

class RecordingCommandLine {
 public:
  RecordingCommandLine() {
    app_.require_subcommand(1)->footer(kStatuses)->set_version_flag(
        "--version", std::string("rmacheck ") + kRelease);
  }

  void AddRecord() {
    CLI::App& record = Add("record", "Record the command after --, to be checked anywhere",
                           "record -o app.trace -- mpiexec -n 4 ./app\nOr once for each rank: srun "
                           "rmacheck record -o app.trace -- ./app",
                           RecordCommand);
    record.add_option("-o,--output", options_.output, "The folder for the trace")
        ->type_name("DIR")
        ->required();
    AddTimeout(record, "End the job after this long");
    AddDepthOptions(record);

    CLI::App& merge = Add("merge", "Join the folders that the nodes of one job recorded into",
                          "merge -o app.trace parts/*", MergeCommand);
    merge.add_option("-o,--output", options_.output, "The folder for the trace")
        ->type_name("DIR")
        ->required();
    merge.add_option("FOLDER", options_.folders, "A copy of each node's folder")
        ->type_name("")
        ->required();
  }

  void AddTools() {
    Add("cc", "Run the compiler that follows, so that loads and stores are recorded too",
        "cc mpicc -g -O2 app.c -o app", CcCommand);
    Add("doctor", "Say which MPI libraries, compilers and programs can be recorded here",
        "doctor ./app", DoctorCommand)
        .add_option("PROGRAM", options_.programs_to_examine,
                    "Examine these, without running them, in place of the installed libraries")
        ->type_name("");
  }

  // The exit status, if there is nothing to Execute.
  std::optional<int> Parse(int argc, char** argv) {
    // What follows "--" is the user's command, which the parser must not interpret.
    const std::string_view verb = argc > 1 ? argv[1] : "";
    if (verb == "cc" && argc > 2 && argv[2][0] != '-') {
      options_.launcher.assign(argv + 2, argv + argc);
      return CcCommand(options_);
    }
    const bool launches =
        verb == "run" || verb == "explore" || verb == "record" || verb == "conform";
    char** const dashes =
        launches ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
    if (dashes != argv + argc) options_.launcher.assign(dashes + 1, argv + argc);
    try {
      app_.parse(static_cast<int>(dashes - argv), argv);
      if (launches && options_.launcher.empty()) throw CLI::RequiredError("A command after --");
      if (verb == "cc") throw CLI::RequiredError("A compiler, as in: rmacheck cc mpicc app.c,");
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) RefuseMistyped({argv + std::min(argc, 1), dashes});
      if (argc == 1) std::cerr << app_.help();
      if (launches && dashes == argv + argc && error.get_exit_code() != 0) {
        std::cerr << "Put your command after --, as in: rmacheck "
                  << (verb == "conform"   ? "conform -- mpiexec -n 2\n"
                      : verb == "explore" ? "explore -- mpiexec -n 3 ./app\n"
                                          : "run -- mpiexec -n 4 ./app\n");
      }
      return app_.exit(error) == 0 ? kExitClean : kExitBadInput;
    }
    return std::nullopt;
  }

  int Execute() { return command_(options_); }

 protected:
  using Command = ExitStatus (*)(const Options&);

  CLI::App& Add(const char* name, const char* purpose, const std::string& example,
                Command command) {
    return *app_.add_subcommand(name, purpose)
                ->footer("Example: rmacheck " + example)
                ->callback([this, command] { command_ = command; });
  }

  void AddTimeout(CLI::App& command, const char* meaning) {
    command.add_option("--timeout", options_.timeout_seconds, meaning)
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e9).description(""));
  }

  void AddDeep(CLI::App& command) {
    command.add_flag("--deep", options_.deep,
                     "Also record and check what the MPI library does inside");
  }

  void AddDepthOptions(CLI::App& command) {
    CLI::Option* data =
        command.add_flag("--data", options_.data, "Also record and check the bytes moved");
    command
        .add_option("--data-limit", options_.data_megabytes,
                    "Keep no more bytes once a rank's trace has this size")
        ->type_name("MB")
        ->check(AtLeast(1))
        ->capture_default_str()
        ->needs(data);
    AddDeep(command);
  }

  CLI::App app_{"Finds races and ownership errors in one-sided MPI and MPI-IO programs.",
                "rmacheck"};
  Options options_;

 private:
  void RefuseMistyped(const std::vector<std::string>& words) const {
    const auto refuse = [](const std::string& word, const std::vector<std::string>& known,
                           const std::string& what) {
      const std::string* closest = FindClosest(word, known);
      if (closest == nullptr || *closest == word) return;
      throw InputError("'" + word + "' is not " + what + "; did you mean '" + *closest + "'?");
    };
    if (words.empty()) return;
    std::vector<std::string> verbs = LongOptionsOf(app_);
    for (const CLI::App* command : app_.get_subcommands({})) {
      verbs.push_back(command->get_name());
      for (const std::string& word : words) {
        if (verbs.back() != words[0] || !word.starts_with('-') || word.size() < 4) continue;
        refuse(word.substr(0, word.find('=')), LongOptionsOf(*command), "an option of " + words[0]);
      }
    }
    refuse(words[0], verbs, "a command");
  }

  Command command_ = nullptr;
};

// Turns what `run` throws into a message and an exit status.
template <typename Run>
int ReportingErrors(Run run) {
  try {
    return run();
  } catch (const InputError& error) {
    std::cerr << "rmacheck: " + Printable(error.what()) + '\n';
    return kExitBadInput;
  } catch (const std::bad_alloc&) {
    std::cerr << "rmacheck: inconclusive: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "rmacheck: inconclusive: internal error: " << error.what() << '\n';
  }
  return kExitInconclusive;
}

}  // namespace rmacheck
