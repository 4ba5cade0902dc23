#include "cli/recording/compiler_probe.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "cli/recording/recording.h"
#include "launch/words.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

[[noreturn]] void RefuseToRun(const std::string& program, int error) {
  throw InputError("cannot run " + program + ": " + std::strerror(error));
}

// The output is standard output alone.
Answer Ask(std::vector<std::string> command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) RefuseToRun(command[0], errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr,
                                 NullTerminated(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) RefuseToRun(command[0], error);
  std::string output;
  char block[4096];
  for (ssize_t size; (size = read(ends[0], block, sizeof block)) > 0;) output.append(block, size);
  close(ends[0]);
  int status = -1;
  waitpid(child, &status, 0);
  return {std::move(output), status == 0};
}

// From what `probe` printed.
Compiler IdentifyCompiler(const std::vector<std::string>& probe, const std::string& output) {
  const std::string first_line = output.substr(0, output.find('\n'));
  Compiler compiler{.clang = first_line.find("clang") != std::string::npos};
  if (!compiler.clang && output.find("Free Software Foundation") == std::string::npos) {
    throw InputError(fmt::format("rmacheck cc needs GCC, gfortran or Clang, but `{}` says {}",
                                 fmt::join(probe, " "),
                                 first_line.empty() ? "nothing" : "'" + first_line + "'"));
  }
  // GCC gives its packager's words in brackets before the version.
  std::istringstream words(first_line.substr(compiler.clang ? 0 : first_line.find(')') + 1));
  for (std::string word; words >> word;) {
    if (int minor = 0; std::sscanf(word.c_str(), "%d.%d", &compiler.version, &minor) == 2) break;
  }
  return compiler;
}

// A plugin serves only the very build of GCC that it was compiled for.
bool Loads(std::vector<std::string> driver, const std::filesystem::path& plugin) {
  driver.insert(driver.end(), {"-fplugin=" + plugin.string(), "-S", "-o", "-", "-xc", "/dev/null"});
  return Ask(std::move(driver)).succeeded;
}

}  // namespace

std::filesystem::path FindInstrumentFile(const std::string& name) {
  return FindCompanion(OwnExecutable(), "recorder/instrument", name);
}

Compiler ProbeCompiler(const std::vector<std::string>& driver) {
  std::vector<std::string> probe = driver;
  probe.emplace_back("--version");
  Compiler compiler = IdentifyCompiler(probe, Ask(probe).output);
  compiler.loads_plugin = !compiler.clang && Loads(driver, FindInstrumentFile(kGccPlugin));
  return compiler;
}

void Become(std::vector<std::string> command) {
  execvp(command[0].c_str(), NullTerminated(command).data());
  RefuseToRun(command[0], errno);
}

}  // namespace rmacheck
