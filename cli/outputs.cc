#include "cli/outputs.h"

#include <set>

#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/witness_files.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

// To read a list of known findings and to write the same one is how it is brought up to date.
Inputs InputsThatMustOutlast(Options options, FileKind written) {
  if (written == FileKind::kBaseline) options.baseline.clear();
  if (written == FileKind::kSuppressions) options.suppressions.clear();
  return Inputs(options);
}

}  // namespace

void RequireSafeOutputs(const Options& options, const std::vector<Output>& outputs) {
  std::set<fs::path> taken;
  for (const auto& [file, kind] : outputs) {
    RequireWritable(file);
    InputsThatMustOutlast(options, kind).RequireOutsideFile(file);
    RequireReplaceable(file, kind);
    if (IsStream(file)) continue;
    const fs::path resolved = Resolve(file);
    if (!taken.insert(resolved).second)
      throw InputError(file.string() + ": two outputs of this command would go to this file");
    if (resolved.parent_path() == Resolve(options.output) && IsNamedAsWitness(resolved))
      throw InputError(file.string() + ": this name is kept for a witness; choose another");
  }
}

}  // namespace rmacheck
