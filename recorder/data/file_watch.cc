#include "recorder/data/file_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace rmacheck::recorder {
namespace {

constexpr std::int64_t kLargestLook = 64 << 20;
// Holes lie between ranks' parts as well as inside them, and lost bytes tend to land nearby.
constexpr std::int64_t kLeastMargin = 4096;
constexpr std::int64_t kMostMargin = 1 << 20;
constexpr std::int64_t kMostHolesPerByte = 16;

void Add(std::map<std::int64_t, std::int64_t>& ranges, ByteRange range) {
  auto next = ranges.upper_bound(range.begin);
  if (next != ranges.begin() && std::prev(next)->second >= range.begin) --next;
  for (; next != ranges.end() && next->first <= range.end; next = ranges.erase(next)) {
    range = {std::min(range.begin, next->first), std::max(range.end, next->second)};
  }
  ranges.emplace_hint(next, range.begin, range.end);
}

// With the holes, unless those are nearly all.
void Add(std::map<std::int64_t, std::int64_t>& ranges, const ByteSet& bytes) {
  if (bytes.end() - bytes.begin() <= std::max(kMostMargin, kMostHolesPerByte * bytes.size())) {
    return Add(ranges, ByteRange{bytes.begin(), bytes.end()});
  }
  bytes.ForEachRun([&](ByteRange run) { Add(ranges, run); });
}

bool ReadAll(int descriptor, std::int64_t offset, char* bytes, std::int64_t size) {
  for (std::int64_t done = 0; done < size;) {
    const ssize_t got = pread(descriptor, bytes + done, size - done, offset + done);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(got, 0);
  }
  return true;
}

}  // namespace

bool FileWatch::IsWatched(Handle file) const {
  const auto found = files_.find(file);
  return found != files_.end() && found->second.native;
}

void FileWatch::Entering(const Event& call, std::int64_t size) {
  File& file = files_.at(call.object);
  holes_.clear();
  const bool placed = call.Has(flag::kHasOffset) || HasExplicitOffset(call.op);
  if (!placed) {
    // Only the checker follows the shared pointer, so this is the best guess.
    if (WritesFile(call.op)) Add(file.unsynced, ByteRange{0, kLargestLook});
    return;
  }
  const ByteSet bytes = file.view.Select(call.offset, size);
  if (bytes.empty()) return;
  Ranges touched;
  Add(touched, bytes);
  if (!WritesFile(call.op)) return Look(file, touched, call.site, flag::kEntering);
  const std::int64_t extent = bytes.end() - bytes.begin();
  if (IsCollectiveAccess(call.op)) {
    Add(touched,
        ByteRange{bytes.end(), bytes.end() + std::clamp(extent, kLeastMargin, kMostMargin)});
    if (extent < kLargestLook - kMostMargin) holes_ = touched;
  }
  for (const auto& [begin, end] : touched) Add(file.unsynced, ByteRange{begin, end});
  Look(file, holes_, call.site, flag::kEntering);
}

void FileWatch::Left(const Event& call) {
  if (call.op == Op::kFileOpen) return Open(call);
  const auto found = files_.find(call.object);
  if (found == files_.end()) return;
  File& file = found->second;
  if (call.op == Op::kFileSetView) SetView(file, call);
  if (FamilyOf(call.op) == Family::kFileAccess) Look(file, std::exchange(holes_, {}), call.site, 0);
  if (call.op == Op::kFileSync || call.op == Op::kFileClose) {
    Look(file, std::exchange(file.unsynced, {}), call.site, 0);
  }
  if (call.op != Op::kFileClose) return;
  close(file.descriptor);
  files_.erase(found);
}

// One descriptor serves until the close: closing any would drop the library's locks on the file.
void FileWatch::Open(const Event& call) {
  const std::string& path = call.more().text;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor >= 0) {
    files_[call.created] = {.path = path, .descriptor = descriptor};
    return;
  }
  log_.WriteLook({.op = Op::kOmitted,
                  .site = call.site,
                  .details = DetailsWithText("the bytes of " + path +
                                             ", which cannot be read: " + std::strerror(errno))});
}

void FileWatch::SetView(File& file, const Event& call) {
  file.native = call.more().text == "native" || call.more().text == "NATIVE";
  try {
    const rmacheck::Datatype& filetype = buffers_.TypeOf(call.target_type);
    file.view = {.displacement = call.offset,
                 .etype_size = std::max<std::int64_t>(buffers_.TypeOf(call.type).size, 1),
                 .tile = filetype.bytes,
                 .extent = filetype.extent};
  } catch (const std::out_of_range&) {
    file.native = false;
  }
}

void FileWatch::Look(const File& file, const Ranges& ranges, SiteId site, std::int64_t flags) {
  struct stat status {};
  if (ranges.empty() || fstat(file.descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return;
  Details found{.text = file.path};
  const auto write = [&] {
    log_.WriteLook(
        {.op = Op::kFileHolds,
         .site = site,
         .flags = flags,
         .size = status.st_size,
         .details = std::make_shared<Details>(std::exchange(found, {.text = file.path}))});
  };
  for (auto [begin, end] : ranges) {
    for (std::int64_t at = begin; at < std::min<std::int64_t>(end, status.st_size);) {
      if (std::ssize(found.data) == kLargestLook) write();
      const std::size_t before = found.data.size();
      const std::int64_t size = std::min(std::min<std::int64_t>(end, status.st_size) - at,
                                         kLargestLook - std::ssize(found.data));
      found.data.resize(before + size);
      // Someone has shortened the file meanwhile, so it is not as any call left it.
      if (!ReadAll(file.descriptor, at, &found.data[before], size)) return;
      found.displacements.push_back(at);
      found.lengths.push_back(size);
      at += size;
    }
  }
  write();
}

}  // namespace rmacheck::recorder
