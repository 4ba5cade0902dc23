#include "cli/checking/launches.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "checker/library/conform/builder.h"
#include "cli/recording/recording.h"
#include "traces/open_trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using player::Entry;

constexpr std::size_t kLargestJournal = std::size_t{1} << 32;
// For MPI's start and end, and for the last program.
constexpr double kGraceSeconds = 30;

bool IsHint(const std::string& name) {
  return std::ranges::none_of(name, [](unsigned char letter) { return std::isupper(letter) != 0; });
}

conform::Program Varied(conform::Program program, const Settings& settings) {
  for (Event& event : program.events) {
    if (event.op != Op::kFileOpen &&
        (FamilyOf(event.op) != Family::kWindow || event.created == kNullHandle))
      continue;
    Details details = event.more();
    for (const auto& setting : settings) {
      if (!IsHint(setting.first)) continue;
      std::erase_if(details.hints, [&](const auto& hint) { return hint.first == setting.first; });
      if (!setting.second.empty()) details.hints.push_back(setting);
    }
    event.details = conform::Share(std::move(details));
  }
  return program;
}

// The installation that the launcher belongs to, unless that is the system's.
std::string PrefixOf(const std::vector<std::string>& command) {
  const auto launcher = std::ranges::find_if(command, [](const fs::path& word) {
    return word.filename().string().starts_with("mpiexec") ||
           word.filename().string().starts_with("mpirun");
  });
  if (launcher == command.end()) return {};
  const bool has_folder = launcher->find('/') != std::string::npos;
  std::istringstream folders(has_folder ? "." : CurrentEnvironment()["PATH"]);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code missing;
    const fs::path prefix =
        fs::canonical(fs::path(folder) / *launcher, missing).parent_path().parent_path();
    if (!missing) return prefix == "/usr" ? "" : prefix;
  }
  return {};
}

std::string FirstLines(const std::string& output) {
  constexpr std::size_t kMostShown = 600;
  const std::size_t own = output.find(player::kComplaintMark);
  std::string text = own != std::string::npos ? output.substr(own, output.find('\n', own) - own)
                                              : output.substr(0, kMostShown);
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace

Launches::Launches(const PlayerOptions& options, const std::string& output)
    : options_(options),
      player_(options.player.empty()
                  ? FindCompanion(OwnExecutable(), "launch/player", "rmacheck-player")
                  : fs::absolute(options.player)),
      scratch_(options.directory.empty() ? output : options.directory, "conform-") {
  const Run run = Launch({}, false);
  std::set<std::string> hosts;
  for (const std::vector<Entry>& journal : run.journals) {
    for (const Entry& entry : journal) {
      if (entry.kind == Entry::Kind::kHost) hosts.insert(entry.text);
      if (&journal != run.journals.data()) continue;
      if (entry.kind == Entry::Kind::kHasType) target_.types.push_back(entry.number);
      if (entry.kind == Entry::Kind::kHost) target_.big_endian = entry.number != 0;
      if (entry.kind != Entry::Kind::kRanks) continue;
      target_.ranks = static_cast<Rank>(entry.number);
      target_.library = entry.text;
    }
  }
  target_.one_host = hosts.size() == 1;
  if (!run.failure.empty() || target_.ranks == 0 || target_.ranks != std::ssize(run.journals)) {
    throw InputError(
        "the command after -- must start an MPI job of the program that is appended to it, as "
        "'mpiexec -n 2' does; " +
        (run.failure.empty() ? "no such job ran" : run.failure) +
        (run.output.empty() ? "" : ": " + FirstLines(run.output)));
  }
}

Launches::Run Launches::Launch(player::Script script, bool deep) {
  for (const fs::directory_entry& old : fs::directory_iterator(scratch_.path()))
    fs::remove_all(old);
  script.library = options_.library.find('/') == std::string::npos
                       ? options_.library
                       : fs::absolute(options_.library).string();
  script.prefix = PrefixOf(options_.launcher);
  WriteWholeFile(scratch_.path() / player::kScriptFile, Encode(script));
  Job job{.command = options_.launcher,
          .environment = CurrentEnvironment(),
          .timeout_seconds = static_cast<double>(script.milliseconds) / 1000 + kGraceSeconds,
          .output = scratch_.path() / "output"};
  job.command.insert(job.command.end(), {player_, scratch_.path()});
  // Open MPI's launcher would wait seconds for the other ranks after each crash.
  job.environment.emplace("OMPI_MCA_odls_base_sigkill_timeout", "0");
  for (const auto& [name, value] : script.environment) {
    job.environment[name] = value;
    if (value.empty()) job.environment.erase(name);
  }
  const Outcome outcome =
      deep ? RecordJob(job, scratch_.path() / "trace", {.deep = true}).outcome : RunJob(job);
  interrupted_ |= outcome.interrupt != 0;
  Run run{.output = ReadWholeFile(job.output, kLargestJournal),
          .failure = DescribeFailure(job, outcome)};
  for (int rank = 0; fs::exists(scratch_.path() / (player::kJournalFile + std::to_string(rank)));
       ++rank) {
    run.journals.push_back(player::ParseJournal(ReadWholeFile(
        scratch_.path() / (player::kJournalFile + std::to_string(rank)), kLargestJournal)));
  }
  return run;
}

conform::Performance Launches::Play(std::span<const conform::Program> given,
                                    const Settings& settings, double seconds) {
  if (interrupted_ || given.empty()) return {};
  player::Script script{.milliseconds = static_cast<std::int64_t>(1000 * seconds)};
  std::ranges::copy_if(settings, std::back_inserter(script.environment),
                       [](const auto& setting) { return !IsHint(setting.first); });
  std::vector<conform::Program> programs;
  std::vector<conform::Lowered> lowered;
  for (const conform::Program& program : given) {
    lowered.push_back(Lower(programs.emplace_back(Varied(program, settings))));
    script.routines.push_back(lowered.back().routine);
  }
  const Run run = Launch(std::move(script), options_.deep);
  const bool player_failed = run.output.find(player::kComplaintMark) != std::string::npos;
  const conform::Launch launch{programs, lowered, target_.library, target_.big_endian};
  conform::Performance performance;
  if (!interrupted_ && !player_failed && std::ssize(run.journals) == target_.ranks) {
    performance = Assess(launch, run.journals, run.output);
  }
  if (performance.played == 0) {
    trouble_ = "a launch played no program: " + run.failure + ": " + FirstLines(run.output);
  } else if (options_.deep) {
    AssessInside(launch, *OpenTrace(scratch_.path() / "trace"), performance);
  }
  return performance;
}

}  // namespace rmacheck
