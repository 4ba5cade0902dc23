#include "traces/open_trace.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "traces/binary/format.h"
#include "traces/binary/reading/folder_trace.h"
#include "traces/text/text.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

constexpr std::uintmax_t kLargestText = std::uintmax_t{8} << 30;
constexpr std::size_t kLongestPreface = 1 << 20;

// Stops as soon as it has enough to refuse a file that is no trace, however large. It reads pipes
// too.
std::string ReadText(const std::filesystem::path& path) {
  const auto unreadable = [&] {
    return InputError("cannot read " + path.string() + ": " +
                      std::generic_category().message(errno));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) throw unreadable();
  const auto require_at_most = [&](std::uintmax_t size) {
    if (size > kLargestText)
      throw InputError(path.string() +
                       ": the file is larger than the limit of 8 GiB for a text trace");
  };
  std::string text;
  char block[1 << 16];
  while (const std::size_t size = std::fread(block, 1, sizeof block, file.get())) {
    text.append(block, size);
    if (std::string_view(block, size).find('\0') != std::string_view::npos) break;
    if (text.size() == kLongestPreface) {
      if (text.find(text::kFirstWord) == text.npos) break;
      std::error_code is_pipe;
      const std::uintmax_t whole = std::filesystem::file_size(path, is_pipe);
      if (!is_pipe) require_at_most(whole);
    }
    require_at_most(text.size());
  }
  if (std::ferror(file.get())) throw unreadable();
  return text;
}

}  // namespace

std::unique_ptr<Trace> OpenTrace(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return OpenFolder(path);
  const std::string text = ReadText(path);
  if (text.starts_with(binary::kMagic)) {
    throw InputError(path.string() + ": this is one file of a recorded trace; give its folder");
  }
  return ParseText(text, path.string());
}

}  // namespace rmacheck
