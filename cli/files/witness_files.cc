#include "cli/files/witness_files.h"

#include "cli/files/files.h"
#include "cli/files/own_files.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

fs::path Numbered(const fs::path& folder, int number) {
  return folder / (std::to_string(number) + ".rmt");
}

// A link counts, wherever it leads.
bool Exists(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

bool IsTaken(const fs::path& folder, int number) {
  const fs::path witness = Numbered(folder, number);
  return Exists(witness) || Exists(ReproducerOf(witness));
}

void RemoveWitnesses(const fs::path& folder, const Inputs& inputs) {
  std::error_code ignored;
  const auto remove = [&](const fs::path& file, FileKind kind) {
    if (!fs::is_symlink(file, ignored) && IsOwn(file, kind) && !inputs.Contains(file))
      fs::remove(file, ignored);
  };
  for (int number = 1; IsTaken(folder, number); ++number) {
    const fs::path old = Numbered(folder, number);
    remove(old, FileKind::kWitness);
    if (!Exists(old)) remove(ReproducerOf(old), FileKind::kReproducer);
  }
}

}  // namespace

std::vector<fs::path> NameWitnesses(const fs::path& folder, const Inputs& inputs,
                                    std::size_t count) {
  // Checking one witness must not cost its run's others.
  const bool from_here = IsOwn(inputs.subject, FileKind::kWitness) &&
                         Resolve(inputs.subject).parent_path() == Resolve(folder);
  if (!from_here) RemoveWitnesses(folder, inputs);
  if (count == 0) return {};
  CreateFolder(folder);
  std::vector<fs::path> paths;
  for (int number = 1; paths.size() < count; ++number) {
    if (!IsTaken(folder, number)) paths.push_back(Numbered(folder, number));
  }
  return paths;
}

fs::path ReproducerOf(fs::path witness) { return witness.replace_extension(".c"); }

bool IsNamedAsWitness(const fs::path& file) {
  return (file.extension() == ".rmt" || file.extension() == ".c") &&
         file.stem().string().find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace rmacheck
