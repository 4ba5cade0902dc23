#include "launch/preload.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>

#include "traces/notes.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr char kRecorder[] = "librmacheck.so";

bool IsPlain(std::string_view text, std::string_view punctuation = "/._-+@") {
  return std::all_of(text.begin(), text.end(), [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           punctuation.find(letter) != std::string_view::npos;
  });
}

// The places that other nodes are likelier to see come first.
fs::path MakeLinkFolder(const fs::path& trace_folder) {
  const std::string beside_trace = trace_folder.parent_path();
  const char* const places[] = {beside_trace.c_str(), std::getenv("HOME"), std::getenv("TMPDIR"),
                                "/tmp"};
  for (const char* place : places) {
    if (place == nullptr || place[0] != '/' || !IsPlain(place)) continue;
    std::string folder = fs::path(place) / ".rmacheck-XXXXXX";
    if (mkdtemp(folder.data()) != nullptr) return folder;
  }
  throw InputError(
      "cannot create a temporary folder: set TMPDIR to a writable one whose path has only letters, "
      "digits and slashes");
}

// Puts `library` in front of each LD_PRELOAD=... within `text`.
void ExtendAssignments(std::string& text, const std::string& library) {
  constexpr std::string_view kAssignment = "LD_PRELOAD=";
  for (std::size_t at = text.find(kAssignment); at != std::string::npos;
       at = text.find(kAssignment, at + kAssignment.size())) {
    if (at == 0 || std::string_view(" ;,=").find(text[at - 1]) != std::string_view::npos) {
      text.insert(at + kAssignment.size(), library + ':');
    }
  }
}

// A launcher's option that sets LD_PRELOAD for the ranks would drop the recorder.
void ExtendLauncherOptions(Job& job, const std::string& library) {
  std::vector<std::string>& words = job.command;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const bool hydra_value = i >= 3 && words[i - 1] == kPreloadVariable &&
                             (words[i - 2].ends_with("-genv") || words[i - 2].ends_with("-env"));
    if (hydra_value) {
      words[i].insert(0, library + ':');
    } else {
      ExtendAssignments(words[i], library);
    }
  }
  const auto list = job.environment.find("OMPI_MCA_mca_base_env_list");
  if (list != job.environment.end()) ExtendAssignments(list->second, library);
}

// Hydra and Slurm forward the environment, and Open MPI does not. Its -x and mca_base_env_list
// exclude each other, and a script may use either. So the variables go to its daemon on each node,
// whose ranks inherit them.
void PrefixOpenMpiDaemons(Environment& environment, const std::string& prefix) {
  for (const auto& [variable, daemon] : kDaemonVariables) {
    std::string& agent = environment[variable];
    if (agent.empty()) agent = daemon;
    agent.insert(0, prefix + ' ');
  }
}

}  // namespace

fs::path FindCompanion(const fs::path& executable, const fs::path& package,
                       const std::string& name) {
  const fs::path root = executable.parent_path().parent_path();
  const fs::path installed = root / "lib/rmacheck" / name;
  const fs::path built = package / name;
  for (const fs::path& path : {installed, root / built,
                               fs::path(executable.string() + ".runfiles") / "rmacheck" / built}) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  throw InputError("cannot read " + installed.string() +
                   ": keep the bin and lib folders of an installation together");
}

fs::path FindRecorder(const fs::path& executable) {
  return FindCompanion(executable, "recorder", kRecorder);
}

// LD_PRELOAD cannot hold a path with a space or a colon, but it can name an open folder.
std::string FindOwnMpi(const fs::path& executable) {
  const fs::path library = FindCompanion(executable, "mpilib", "librmacheck_mpi.so");
  if (library.native().find_first_of(" :") == std::string::npos) return library;
  const int folder = open(library.parent_path().c_str(), O_PATH | O_DIRECTORY);
  return fs::path("/proc/self/fd") / std::to_string(folder) / library.filename();
}

Preload::Preload(const fs::path& recorder, const fs::path& trace_folder)
    : trace_folder_(trace_folder),
      plain_recorder_(PlainName(recorder.parent_path(), "lib") / recorder.filename()),
      plain_trace_folder_(PlainName(trace_folder, "trace")) {}

Preload::~Preload() {
  std::error_code ignored;
  if (!links_.empty()) fs::remove_all(links_, ignored);
}

fs::path Preload::PlainName(const fs::path& folder, const std::string& link) {
  if (IsPlain(folder.native())) return folder;
  if (links_.empty()) links_ = MakeLinkFolder(trace_folder_);
  std::error_code error;
  fs::create_directory_symlink(folder, links_ / link, error);
  if (error) throw InputError("cannot create " + (links_ / link).string() + ": " + error.message());
  return links_ / link;
}

void Preload::ApplyTo(Job& job, Depth depth, const std::string& stamp) const {
  ExtendLauncherOptions(job, plain_recorder_);
  job.environment[kFolderVariable] = trace_folder_;
  job.environment.erase(kSteeringVariable);  // an inherited one would make ranks wait for orders
  std::string& libraries = job.environment[kPreloadVariable];
  libraries.insert(0, libraries.empty() ? plain_recorder_ : plain_recorder_ + ':');

  std::string remote = libraries;
  std::replace(remote.begin(), remote.end(), ' ', ':');
  if (!IsPlain(remote, "/._-+@:")) remote = plain_recorder_;
  std::string prefix = std::string("env ") + kPreloadVariable + '=' + remote + ' ' +
                       kFolderVariable + '=' + plain_trace_folder_;
  const std::pair<const char*, std::string> settings[] = {
      {"RMACHECK_DATA", depth.data_megabytes > 0 ? std::to_string(depth.data_megabytes) : ""},
      {"RMACHECK_DEEP", depth.deep ? "1" : ""},
      {kJobVariable, stamp}};
  for (const auto& [variable, value] : settings) {
    job.environment.erase(variable);
    if (value.empty()) continue;
    job.environment[variable] = value;
    prefix += std::string(" ") + variable + '=' + value;
  }
  PrefixOpenMpiDaemons(job.environment, prefix);
}

}  // namespace rmacheck
