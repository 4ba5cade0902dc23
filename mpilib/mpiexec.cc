// rmacheck-mpiexec: runs a program on rmacheck's own MPI, where a script wants a launcher.
#include <sys/personality.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <iostream>

#include "launch/preload.h"
#include "traces/launchers.h"
#include "traces/printable.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

constexpr std::string_view kUsage = "usage: rmacheck-mpiexec -n RANKS [--seed S] PROGRAM ARGS...";

void SetNumber(const char* variable, std::string_view option, const char* text, std::uint64_t least,
               std::uint64_t most) {
  const std::string_view digits = text != nullptr ? text : "";
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || number < least || number > most) {
    throw InputError(std::string(option) + " needs a number from " + std::to_string(least) +
                     " to " + std::to_string(most));
  }
  setenv(variable, text, 1);
}

// The recorder, if it is there, stays in front.
void PreloadLibrary(char** words) {
  const std::string library = FindOwnMpi(std::filesystem::read_symlink("/proc/self/exe"));
  const auto extended = [&](const std::string& others) {
    return others.find(library) != std::string::npos
               ? others
               : others + (others.empty() ? "" : ":") + library;
  };
  const char* const given = std::getenv(kPreloadVariable);
  setenv(kPreloadVariable, extended(given != nullptr ? given : "").c_str(), 1);
  // As in `env LD_PRELOAD=tool.so ./app`.
  for (; *words != nullptr; ++words) {
    if (std::string_view(*words).starts_with(kPreloadVariable + std::string("=")))
      *words = strdup(extended(*words).c_str());
  }
}

int Launch(char** words) {
  setenv(kRanksVariable, "1", 1);
  unsetenv(kRankVariable);
  for (; *words != nullptr && **words == '-'; ++words) {
    const std::string_view option = *words;
    if (option == "-n" || option == "-np" || option == "--np") {
      SetNumber(kRanksVariable, option, *++words, 1, kMaxRanks);
    } else if (option == "--seed") {
      SetNumber(kSeedVariable, option, *++words, 0, UINT64_MAX);
    } else if (option == "-h" || option == "--help" || option == "--version") {
      std::cout << kUsage << '\n';
      return 0;
    } else if (option == "--") {
      ++words;
      break;
    } else if (option != "--oversubscribe" && option != "--allow-run-as-root") {
      throw InputError("unknown option " + std::string(option));
    }
  }
  if (*words == nullptr) throw InputError(std::string(kUsage));
  PreloadLibrary(words);
  // Addresses are then the same in each run too. A container may refuse.
  personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
  execvp(*words, words);
  throw InputError("cannot run " + std::string(*words) + ": " + std::strerror(errno));
}

}  // namespace
}  // namespace rmacheck

int main(int /*argc*/, char** argv) {
  try {
    return rmacheck::Launch(argv + 1);
  } catch (const std::exception& error) {
    std::cerr << "rmacheck-mpiexec: " << rmacheck::Printable(error.what()) << '\n';
    return 2;
  }
}
