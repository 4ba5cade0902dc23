#include "cli/files/inputs.h"

#include <algorithm>

#include "cli/files/files.h"
#include "launch/folder_notes.h"
#include "launch/program_file.h"
#include "traces/binary/folder.h"
#include "traces/binary/manifest.h"
#include "traces/binary/rank_list.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

bool IsSame(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// Whether `path` is the folder, or lies anywhere below it.
bool IsWithin(const fs::path& path, const fs::path& folder) {
  for (fs::path above = Resolve(path); above.has_relative_path(); above = above.parent_path()) {
    if (IsSame(above, folder)) return true;
  }
  return false;
}

bool IsNamedAsTraceFile(const fs::path& file) {
  const std::string name = file.filename();
  return binary::RankOfFile(name) || name == binary::kManifestName || IsNote(file);
}

std::vector<fs::path> TraceFoldersOf(const Inputs& inputs) {
  std::vector<fs::path> paths = {inputs.subject};
  paths.insert(paths.end(), inputs.other_traces.begin(), inputs.other_traces.end());
  std::error_code missing;
  std::erase_if(paths, [&](const fs::path& path) { return !fs::is_directory(path, missing); });
  return paths;
}

std::vector<fs::path> FilesOf(const Inputs& inputs) {
  std::vector<fs::path> paths = {inputs.subject};
  paths.insert(paths.end(), inputs.other_traces.begin(), inputs.other_traces.end());
  paths.insert(paths.end(), inputs.other_files.begin(), inputs.other_files.end());
  for (const std::string& word : inputs.launcher)
    paths.insert(paths.end(), {word, word.substr(word.find('=') + 1), FindProgram(word, ".")});
  std::error_code missing;
  std::erase_if(paths, [&](const fs::path& path) { return !fs::is_regular_file(path, missing); });
  return paths;
}

}  // namespace

bool Inputs::Contains(const fs::path& file) const {
  return std::ranges::any_of(FilesOf(*this),
                             [&](const fs::path& input) { return IsSame(input, file); });
}

void Inputs::RequireOutsideFile(const fs::path& file) const {
  if (Contains(file))
    throw InputError(file.string() + ": it is an input of this command, so it is not overwritten");
  for (const fs::path& trace : TraceFoldersOf(*this)) {
    if (IsNamedAsTraceFile(Resolve(file)) && IsWithin(file, trace))
      throw InputError(file.string() + ": writing it would change the trace " + trace.string());
  }
}

void Inputs::RequireOutsideTrace(const fs::path& folder) const {
  // OutputFolder refuses a folder that holds any other file.
  std::vector<fs::path> inputs = FilesOf(*this);
  std::erase_if(inputs, [](const fs::path& file) { return !IsNamedAsTraceFile(Resolve(file)); });
  for (const fs::path& trace : TraceFoldersOf(*this)) {
    inputs.push_back(trace);
    for (const fs::path& job : ListJobFolders(trace)) inputs.push_back(job);
  }
  for (const fs::path& input : inputs) {
    if (!IsWithin(input, folder)) continue;
    throw InputError(input.string() + ": it is an input of this command, and the new trace in " +
                     folder.string() + " would replace it; choose another folder with -o");
  }
}

}  // namespace rmacheck
