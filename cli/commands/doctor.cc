// Says what can be recorded on this machine, by trying it.
#include <fmt/core.h>

#include <iostream>
#include <sstream>

#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "cli/recording/compiler_probe.h"
#include "cli/recording/recording.h"
#include "launch/output_folder.h"
#include "launch/program_file.h"
#include "traces/binary/rank_writer.h"
#include "traces/mpi_abi.h"
#include "traces/notes.h"
#include "traces/printable.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWrappers[] = {"mpicc",  "mpicc.mpich", "mpicc.openmpi", "mpicc_abi",
                                     "mpiicx", "mpiicc",      "mpixlc"};
constexpr const char* kCompilers[] = {"gcc", "gfortran", "clang"};
constexpr const char* kScratchPrefix = ".rmacheck-";
constexpr double kLongestStepSeconds = 60;
constexpr char kSample[] = "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n";

std::string FirstLine(const std::string& text) { return text.substr(0, text.find('\n')); }

class Doctor {
 public:
  Doctor()
      : scratch_(fs::temp_directory_path(), kScratchPrefix),
        recorder_(FindRecorder(OwnExecutable())),
        preload_(recorder_, scratch_.path() / "trace") {}

  // Nothing else may be probed unless this holds, as it would then run.
  bool ListRecorders() {
    std::cout << "Recorders in " << recorder_.parent_path().string() << '\n';
    if (const Answer answer = Probe("true"); answer.output != "\n\n\n")
      return Say(false, recorder_.filename(),
                 "it cannot be preloaded: " + FirstLine(answer.output));
    for (const MpiAbi& abi : kMpiAbis) {
      const bool built =
          fs::exists(recorder_.parent_path() / fmt::format("librmacheck_{}.so", abi.name));
      Say(built, abi.title,
          built ? "installed" : "not built; the source bundle adds it from a compiler wrapper");
    }
    return true;
  }

  // Whether any can be recorded.
  bool ListLibraries(const std::vector<std::string>& wrappers) {
    std::cout << "MPI libraries\n";
    const fs::path source = scratch_.path() / "sample.c";
    const fs::path program = scratch_.path() / "sample";
    WriteWholeFile(source, kSample);
    bool any = false;
    for (const std::string& wrapper : wrappers) {
      const Answer built = Run({.command = {wrapper, source, "-o", program}});
      any |= built.succeeded ? Examine(wrapper, program)
                             : Say(false, wrapper, "it builds nothing: " + FirstLine(built.output));
    }
    if (wrappers.empty())
      Say(false, "mpicc", "not on PATH; load an MPI module, or name a program that is built");
    return any;
  }

  static void ListCompilers(const std::vector<std::string>& compilers) {
    std::cout << "Compilers, for rmacheck cc\n";
    for (const std::string& name : compilers) {
      try {
        const Compiler compiler = ProbeCompiler({name});
        Say(true, name,
            fmt::format("{} {}; {}", compiler.clang ? "Clang" : "GCC", compiler.version,
                        compiler.loads_plugin
                            ? "loops are recorded as ranges"
                            : "each load and store is recorded, which is slower"));
      } catch (const InputError& error) {
        Say(false, name, error.what() + std::string("; its programs' MPI calls can be recorded"));
      }
    }
  }

  static void ListFolder() {
    std::cout << "Traces in the current folder\n";
    try {
      const ScratchFolder scratch(".", kScratchPrefix);
      const OutputFolder folder(scratch.path());
      Say(true, "locks", folder.is_locked() ? "granted" : "refused, so a file claims the folder");
      Say(true, "shared mappings",
          CanMapFilesIn(folder.path())
              ? "granted, so SIGKILL loses nothing"
              : "refused, so SIGKILL can lose a rank's events since its last call that may block");
    } catch (const InputError& error) {
      Say(false, "writing", error.what());
    }
  }

  bool Examine(const std::string& name, const fs::path& program) {
    const Linkage linkage = ExamineProgram(program);
    if (const std::string obstacle = DescribeObstacle("the program", linkage); !obstacle.empty())
      return Say(false, name, obstacle);
    if (linkage == Linkage::kNotNative)
      return Say(false, name, "a script, or not for this machine; name the program that it runs");
    if (linkage == Linkage::kStaticWithoutMpi) return Say(false, name, "static, and without MPI");
    const Answer answer = Probe(program);
    if (!answer.succeeded) return Say(false, name, "it cannot start: " + FirstLine(answer.output));
    std::vector<std::string> lines;
    std::istringstream in(answer.output);
    for (std::string line; std::getline(in, line);) lines.push_back(line);
    // Its libraries may have printed something first.
    lines.insert(lines.begin(), 3, "");
    const std::string& abi = lines.end()[-3];
    const std::string& library = lines.end()[-2];
    if (!lines.back().empty()) return Say(false, name, lines.back());
    if (library.empty())
      return Say(false, name, "not linked to MPI; a library that it opens later is still recorded");
    return Say(true, name, library + ", with " + abi);
  }

 private:
  static bool Say(bool good, const std::string& subject, const std::string& text) {
    std::cout << Printable(fmt::format("  {:3}  {}: {}", good ? "yes" : "no", subject, text))
              << '\n';
    return good;
  }

  Answer Run(Job job) {
    job.environment.merge(CurrentEnvironment());
    job.timeout_seconds = kLongestStepSeconds;
    job.output = scratch_.path() / "output";
    WriteWholeFile(job.output, "");
    const bool succeeded = DescribeFailure(job, RunJob(job)).empty();
    return {ReadWholeFile(job.output, 1 << 24), succeeded};
  }

  Answer Probe(const fs::path& program) {
    Job job{.command = {program}, .environment = {{kProbeVariable, "1"}}};
    preload_.ApplyTo(job);
    return Run(std::move(job));
  }

  ScratchFolder scratch_;
  fs::path recorder_;
  Preload preload_;
};

template <typename Names>
std::vector<std::string> Installed(const Names& names) {
  std::vector<std::string> found;
  for (const char* name : names) {
    if (!FindProgram(name, "/").empty()) found.emplace_back(name);
  }
  return found;
}

ExitStatus DoctorCommand(const std::vector<std::string>& programs) {
  for (const std::string& name : programs) {
    if (FindProgram(name, ".").empty()) throw InputError(name + ": there is no such program");
  }
  Doctor doctor;
  if (!doctor.ListRecorders()) return kExitFindings;
  if (!programs.empty()) {
    std::cout << "Programs\n";
    bool all = true;
    for (const std::string& name : programs) all &= doctor.Examine(name, FindProgram(name, "."));
    return all ? kExitClean : kExitFindings;
  }
  std::vector<std::string> compilers = Installed(kWrappers);
  if (std::getenv("CRAYPE_VERSION") != nullptr) compilers.emplace_back("cc");
  const bool can_record = doctor.ListLibraries(compilers);
  for (std::string& name : Installed(kCompilers)) compilers.push_back(std::move(name));
  Doctor::ListCompilers(compilers);
  Doctor::ListFolder();
  return can_record ? kExitClean : kExitFindings;
}

}  // namespace

Command DeclareDoctor() {
  Command command{"doctor", "Say which MPI libraries, compilers and programs can be recorded here",
                  "doctor ./app"};
  command.Add("PROGRAM", &command.Bind(DoctorCommand),
              "Examine these, without running them, in place of the installed libraries");
  return command;
}

}  // namespace rmacheck
