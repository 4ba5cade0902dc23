#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/files/inputs.h"
#include "cli/recording/completion.h"
#include "launch/folder_notes.h"
#include "launch/output_folder.h"
#include "traces/binary/manifest.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

struct MergeOptions {
  std::string output;
  std::vector<std::string> folders;
};

// What the folders of a job's nodes hold between them.
struct Parts {
  std::vector<fs::path> folders;
  std::map<std::string, fs::path> rank_files;  // by name
  std::optional<binary::Manifest> manifest;

  void Add(const fs::path& folder) {
    const std::vector<fs::path> jobs = ListJobs(folder);
    if (jobs.size() > 1) {
      throw InputError(folder.string() +
                       ": it holds several jobs, or an earlier run too; record one job at a time "
                       "into a node's own disk, and each into a new folder");
    }
    folders.push_back(folder);
    if (!jobs.empty() && jobs.front() != folder) folders.push_back(jobs.front());
    for (const fs::path& file : ListFolder(folders.back()).trace_files) {
      const auto [entry, is_new] = rank_files.try_emplace(file.filename(), file);
      if (is_new) continue;
      throw InputError(fmt::format("{}: {} is there too; give each node's folder of one run, once",
                                   file.string(), entry->second.string()));
    }
    if (std::optional<binary::Manifest> found = binary::LoadManifest(folder))
      manifest = std::move(found);
  }

  [[nodiscard]] bool HasNotes(std::string_view kind) const {
    return std::ranges::any_of(
        folders, [&](const fs::path& folder) { return !ReadNotes(folder, kind).empty(); });
  }
};

void LinkOrCopy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to, error);
  if (error) throw InputError(fmt::format("cannot copy {}: {}", from.string(), error.message()));
}

// The launcher has seen the files of its own node.
void RequireSameFiles(const fs::path& folder, const binary::Manifest& manifest,
                      const Parts& parts) {
  for (Rank rank = 0; rank < std::ssize(manifest.ranks); ++rank) {
    const auto file = parts.rank_files.find(binary::RankFileName(rank));
    if (manifest.ranks[rank].identity == 0 || file == parts.rank_files.end() ||
        binary::IndexRank(folder, rank).fingerprint == manifest.ranks[rank]) {
      continue;
    }
    throw InputError(file->second.string() +
                     ": the file is from another run, or has changed since its run ended");
  }
}

ExitStatus MergeCommand(const MergeOptions& options) {
  Inputs{.other_traces = options.folders}.RequireOutsideTrace(options.output);
  Parts parts;
  for (const std::string& input : options.folders) parts.Add(input);
  parts.rank_files.erase(std::string(binary::kManifestName));
  if (parts.rank_files.empty()) throw InputError("none of the folders holds a rank's trace");
  const OutputFolder folder(options.output);
  for (const auto& [name, file] : parts.rank_files) LinkOrCopy(file, folder.path() / name);

  RunSummary summary;
  std::set<std::string> complaints;
  if (parts.manifest) {
    RequireSameFiles(folder.path(), *parts.manifest, parts);
    summary = parts.manifest->run;
    // The launcher has blamed a rank of its own node, but another may have died first.
    if (parts.HasNotes(kEndingNote)) summary.death.reset();
    for (const fs::path& part : parts.folders) complaints.merge(ReadComplaints(part));
  } else {
    summary = SummariseUncompleted(folder.path(), parts.folders);
  }
  CompleteTrace(folder.path(), complaints, summary);
  return TellOfRecording(summary.failure, FindCut(folder.path()).value_or(""), options.output);
}

}  // namespace

Command DeclareMerge() {
  Command command{"merge", "Join the folders that the nodes of one job recorded into",
                  "merge -o app.trace parts/*"};
  MergeOptions& options = command.Bind(MergeCommand);
  command.Add("-o,--output DIR", &options.output, "The folder for the trace", {.required = true});
  command.Add("FOLDER", &options.folders, "A copy of each node's folder", {.required = true});
  return command;
}

}  // namespace rmacheck
