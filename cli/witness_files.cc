#include "cli/witness_files.h"

#include <fstream>

#include "cli/files.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

fs::path Numbered(const fs::path& folder, int number) {
  return folder / (std::to_string(number) + ".rmt");
}

bool IsTextTrace(const fs::path& path) {
  std::string first_word;
  std::ifstream(path) >> first_word;
  return first_word == "rmacheck-trace";
}

bool IsReproducer(const fs::path& path) {
  std::error_code error;
  std::string first_line;
  if (fs::is_regular_file(path, error)) std::getline(std::ifstream(path), first_line);
  return first_line == std::string("// ") + kReproducerMark;
}

bool IsTaken(const fs::path& folder, int number) {
  std::error_code error;
  const fs::path witness = Numbered(folder, number);
  return fs::exists(witness, error) || fs::exists(ReproducerOf(witness), error);
}

}  // namespace

std::vector<fs::path> NameWitnesses(const fs::path& folder, const fs::path& input,
                                    std::size_t count) {
  std::error_code error;
  // Checking one witness must not cost its run's others.
  const bool from_here = fs::is_regular_file(input, error) && IsTextTrace(input) &&
                         fs::equivalent(fs::absolute(input, error).parent_path(), folder, error);
  for (int number = 1; !from_here && IsTaken(folder, number); ++number) {
    const fs::path old = Numbered(folder, number);
    if (fs::is_regular_file(old, error) && IsTextTrace(old) && !fs::equivalent(old, input, error))
      fs::remove(old, error);
    if (!fs::exists(old, error) && IsReproducer(ReproducerOf(old)))
      fs::remove(ReproducerOf(old), error);
  }
  if (count == 0) return {};
  CreateFolder(folder);
  std::vector<fs::path> paths;
  for (int number = 1; paths.size() < count; ++number) {
    if (!IsTaken(folder, number)) paths.push_back(Numbered(folder, number));
  }
  return paths;
}

fs::path ReproducerOf(fs::path witness) { return witness.replace_extension(".c"); }

std::vector<std::string> SaveWitnesses(const fs::path& folder, const fs::path& input,
                                       const Result& result) {
  const std::vector<fs::path> paths = NameWitnesses(folder, input, result.findings.size());
  for (std::size_t number = 0; number < paths.size(); ++number) {
    WriteWholeFile(paths[number], result.findings[number].witness, /*owner_only=*/true);
  }
  return {paths.begin(), paths.end()};
}

}  // namespace rmacheck
