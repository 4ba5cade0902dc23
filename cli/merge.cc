#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/recording.h"
#include "traces/binary/folder.h"
#include "traces/binary/manifest.h"
#include "traces/launcher/endings.h"
#include "traces/launcher/output_folder.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

// What the folders of a job's nodes hold between them.
struct Parts {
  std::map<std::string, fs::path> rank_files;  // by name
  std::optional<binary::Manifest> manifest;
  std::set<std::string> complaints;
  bool has_endings = false;

  void Add(const fs::path& folder) {
    for (const fs::path& file : ListFolder(folder).trace_files) {
      const auto [entry, is_new] = rank_files.try_emplace(file.filename(), file);
      if (is_new) continue;
      throw InputError(fmt::format("{}: {} is there too; give each node's folder of one run, once",
                                   file.string(), entry->second.string()));
    }
    if (std::optional<binary::Manifest> found = binary::LoadManifest(folder))
      manifest = std::move(found);
    complaints.merge(ReadComplaints(folder));
    has_endings |= HasEndings(folder);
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

}  // namespace

ExitStatus MergeCommand(const Options& options) {
  Parts parts;
  for (const std::string& input : options.folders) {
    std::error_code unrelated;
    if (fs::equivalent(input, options.output, unrelated))
      throw InputError(input + ": the merged trace would replace this part; choose another -o");
    parts.Add(input);
  }
  if (!parts.manifest) {
    throw InputError(fmt::format("no folder has {}; add that of the node where rmacheck record ran",
                                 binary::kManifestName));
  }
  parts.rank_files.erase(std::string(binary::kManifestName));
  const OutputFolder folder(options.output);
  for (const auto& [name, file] : parts.rank_files) LinkOrCopy(file, folder.path() / name);
  RequireSameFiles(folder.path(), *parts.manifest, parts);

  RunSummary summary = parts.manifest->run;
  // The launcher has blamed a rank of its own node, but another may have died first.
  if (parts.has_endings) summary.death.reset();
  CompleteTrace(folder.path(), parts.complaints, summary);
  return TellOfRecording(summary.failure, FindCut(folder.path()).value_or(""), options.output);
}

}  // namespace rmacheck
