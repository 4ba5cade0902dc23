#include "recorder/files/paths.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace rmacheck::recorder {

std::optional<FileStatus> StatusOf(int folder, const char* name) {
  struct statx status {};
  if (statx(folder, name, AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_SIZE | STATX_BTIME,
            &status) != 0)
    return std::nullopt;
  // A device's number differs between the hosts that mount it. The time of birth does not, and also
  // tells a file from an earlier one with its inode, and from one on another host's own disk.
  const std::uint64_t born =
      (status.stx_mask & STATX_BTIME) != 0
          ? status.stx_btime.tv_sec * std::uint64_t{1'000'000'000} + status.stx_btime.tv_nsec
          : 0;
  return FileStatus{
      .inode = static_cast<std::int64_t>((status.stx_ino + born * 0x9e3779b97f4a7c15) & INT64_MAX),
      .size = static_cast<std::int64_t>(status.stx_size),
      .is_regular = S_ISREG(status.stx_mode)};
}

NamedPath Resolve(int folder, const char* name, bool follows_link) {
  NamedPath path{name[0] == '/' || folder == AT_FDCWD ? name : PathOf(folder) + '/' + name};
  char resolved[PATH_MAX];
  const bool exists = follows_link && realpath(path.text.c_str(), resolved) != nullptr;
  if (exists) path.text = resolved;
  const std::size_t leaf = path.text.rfind('/') + 1;
  const std::string parent = path.text.substr(0, leaf) + ".";
  path.folder = StatusOf(AT_FDCWD, parent.c_str()).value_or(FileStatus()).inode;
  if (!exists && realpath(parent.c_str(), resolved) != nullptr)
    path.text = resolved + std::string(resolved[1] == '\0' ? "" : "/") + path.text.substr(leaf);
  return path;
}

std::string PathOf(int descriptor) {
  char path[PATH_MAX];
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return {path, path + std::max<ssize_t>(readlink(link.c_str(), path, sizeof path), 0)};
}

bool IsOfSystem(std::string_view path) {
  constexpr std::string_view kTops[] = {"/proc/",    "/sys/",         "/dev/",    "/etc/",
                                        "/lib/",     "/lib64/",       "/usr/lib", "/usr/share/",
                                        "/usr/bin/", "/usr/local/lib"};
  constexpr std::string_view kAnywhere[] = {"__pycache__/", "/.cache/", "/site-packages/",
                                            "/lib/python3"};
  return (std::ranges::any_of(kTops, [&](std::string_view top) { return path.starts_with(top); }) &&
          !path.starts_with("/dev/shm/")) ||
         std::ranges::any_of(kAnywhere,
                             [&](std::string_view part) { return path.find(part) != path.npos; });
}

}  // namespace rmacheck::recorder
