#include "cli/recording/own_mpi.h"

#include <fmt/core.h>
#include <charconv>

#include <set>

#include "cli/recording/recording.h"
#include "launch/program_file.h"
#include "traces/trace.h"

namespace rmacheck {

std::vector<Rank> CountsOfRanks(const LaunchOptions& options) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("-n {}: give a number of ranks from 1 to {}, a range such as 2..8, or a list "
                    "such as 2,4,64",
                    options.ranks, kMaxRanks));
  };
  const auto number = [&](std::string_view digits) {
    Rank count = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
    if (error != std::errc() || end != digits.end() || count < 1 || count > kMaxRanks)
      throw refuse();
    return count;
  };
  std::set<Rank> counts;
  for (std::size_t begin = 0, end = 0; end < options.ranks.size(); begin = end + 1) {
    end = std::min(options.ranks.find(',', begin), options.ranks.size());
    const std::string_view item = std::string_view(options.ranks).substr(begin, end - begin);
    const std::size_t dots = item.find("..");
    const Rank first = number(item.substr(0, dots));
    const Rank last = dots == item.npos ? first : number(item.substr(dots + 2));
    if (last < first) throw refuse();
    for (Rank count = first; count <= last; ++count) counts.insert(count);
  }
  return {counts.begin(), counts.end()};
}

std::vector<std::string> OnOwnMpi(const LaunchOptions& options, Rank ranks) {
  const std::string& program = options.launcher.front();
  if (IsLauncher(program))
    throw InputError("-n runs the program on rmacheck's own MPI, so leave out either -n or " +
                     program);
  const std::filesystem::path file = FindProgram(program, ".");
  if (file.empty()) throw InputError("cannot run " + program + ": there is no such program");
  if (const Linkage linkage = ExamineProgram(file); linkage == Linkage::kStaticMpi)
    throw InputError(DescribeObstacle(program, linkage));
  std::filesystem::path launcher = OwnExecutable().replace_filename(kOwnLauncher);
  if (!std::filesystem::exists(launcher))
    launcher = FindCompanion(OwnExecutable(), "mpilib", kOwnLauncher);
  std::vector<std::string> words = {
      launcher, "-n", std::to_string(ranks), "--seed", std::to_string(options.seed), "--"};
  words.insert(words.end(), options.launcher.begin(), options.launcher.end());
  return words;
}

}  // namespace rmacheck
