#include "launch/undo.h"

#include <string>

#include "traces/trace.h"

namespace rmacheck {

namespace {

namespace fs = std::filesystem;

constexpr char kLinkSuffix[] = ".path";

}  // namespace

// The link to the file is made last, so an entry is either whole or not there.
bool SaveForUndo(const fs::path& folder, const fs::path& file) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(file, error), error);
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) return true;
  const fs::path copy = folder / std::to_string(fs::hash_value(path));
  const fs::path link = copy.native() + kLinkSuffix;
  if (fs::is_symlink(link, error)) return true;
  if (fs::exists(status)) {
    if (!fs::copy_file(path, copy, fs::copy_options::overwrite_existing, error)) return false;
    fs::last_write_time(copy, fs::last_write_time(path, error), error);
  }
  fs::create_symlink(path, link, error);
  return !error;
}

void Undo(const fs::path& folder) {
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() != kLinkSuffix) continue;
      const fs::path path = fs::read_symlink(entry);
      const fs::path copy = fs::path(entry).replace_extension();
      std::error_code missing;
      if (!fs::exists(copy)) {
        if (fs::is_regular_file(path, missing)) fs::remove(path);
      } else if (fs::last_write_time(path, missing) != fs::last_write_time(copy) || missing) {
        fs::copy_file(copy, path, fs::copy_options::overwrite_existing);
        fs::last_write_time(path, fs::last_write_time(copy));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(std::string("cannot put back a file that the program has changed: ") +
                     error.what());
  }
}

}  // namespace rmacheck
