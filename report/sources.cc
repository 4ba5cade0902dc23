#include "report/sources.h"

#include <algorithm>
#include <fstream>

#include "traces/text/line.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestSource = 16 << 20;
constexpr std::size_t kLongestSourceLine = 200;

fs::path FindRepository() {
  std::error_code unknown;
  fs::path here = fs::current_path(unknown);
  for (fs::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", unknown)) return folder;
  }
  // Containers often start in "/", which is nobody's project.
  return here.has_relative_path() ? here : fs::path();
}

}  // namespace

Sources::Sources(const fs::path& root) : root_(root.empty() ? FindRepository() : root) {
  if (root.empty()) return;
  std::error_code error;
  root_ = fs::canonical(root, error);
  if (error || !fs::is_directory(root_, error))
    throw InputError("--source-root " + root.string() + ": there is no such folder");
}

std::optional<std::string> Sources::Relative(const std::string& file) const {
  if (root_.empty() || file.empty() || file.find('\0') != file.npos) return std::nullopt;
  std::error_code error;
  // A relative name is from the current folder if it is there, and else from the root.
  const fs::path whole = fs::weakly_canonical(
      fs::exists(file, error) ? fs::absolute(file, error) : root_ / file, error);
  const fs::path relative = whole.lexically_relative(root_);
  if (error || relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative.string();
}

std::string Sources::Where(Frame frame) const {
  if (!frame.file.starts_with('/')) return Describe(frame);
  const auto [entry, is_new] = names_.try_emplace(frame.file);
  if (is_new) entry->second = Relative(frame.file).value_or(frame.file);
  frame.file = entry->second;
  return Describe(frame);
}

std::vector<std::string> Sources::Load(const std::string& file) const {
  const fs::path relative = Relative(file).value_or(".");
  const fs::path path = root_ / relative;
  std::error_code error;
  if (std::any_of(relative.begin(), relative.end(),
                  [](const fs::path& part) { return part.native().starts_with('.'); }) ||
      !fs::is_regular_file(path, error) || fs::file_size(path, error) > kLargestSource)
    return {};
  std::string text;
  std::ifstream in(path, std::ios::binary);
  if (!std::getline(in, text, '\0') || !in.eof()) return {};
  std::vector<std::string> lines;
  text::ForEachLine(text, [&](std::string_view line, bool) {
    lines.emplace_back(line.substr(0, kLongestSourceLine));
  });
  return lines;
}

std::vector<SourceLine> Sources::Excerpt(const Frame& frame, int context) const {
  const auto [entry, is_new] = lines_.try_emplace(frame.file);
  if (is_new) entry->second = Load(frame.file);
  const auto count = static_cast<int>(entry->second.size());
  std::vector<SourceLine> excerpt;
  if (frame.line < 1 || frame.line > count) return excerpt;
  for (int number = std::max(frame.line - context, 1);
       number <= std::min(frame.line + context, count); ++number)
    excerpt.push_back({number, entry->second[number - 1]});
  return excerpt;
}

}  // namespace rmacheck
