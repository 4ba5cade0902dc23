// The project's source files. A trace may come from a stranger, so nothing else is ever read.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/site.h"

namespace rmacheck {

struct SourceLine {
  int number = 0;
  std::string text;
};

class Sources {
 public:
  // Reads nothing.
  Sources() = default;
  // If `root` is empty, it is the repository that holds the current folder, or else that folder.
  // Throws InputError.
  explicit Sources(const std::filesystem::path& root);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  // Nothing for a file outside the root.
  [[nodiscard]] std::optional<std::string> Relative(const std::string& file) const;
  // "app.c:31", with the file relative to the root if it lies below it.
  [[nodiscard]] std::string Where(Frame frame) const;
  // The frame's line with up to `context` on each side. Empty if the file is outside the root or
  // hidden, even by way of a link, or is not text.
  [[nodiscard]] std::vector<SourceLine> Excerpt(const Frame& frame, int context) const;

 private:
  [[nodiscard]] std::vector<std::string> Load(const std::string& file) const;

  std::filesystem::path root_;
  mutable std::map<std::string, std::string> names_;               // by file
  mutable std::map<std::string, std::vector<std::string>> lines_;  // by file
};

}  // namespace rmacheck
