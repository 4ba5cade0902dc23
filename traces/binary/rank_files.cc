#include "traces/binary/rank_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace rmacheck::binary {
namespace {

int CreatePrivateFile(const std::string& path) {
  return open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

// Writing past the limit on file size would raise SIGXFSZ, which kills the program.
bool MayGrowTo(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

// The program may change its working directory before the tail is removed.
std::string Absolute(const std::string& folder) {
  char* const resolved = realpath(folder.c_str(), nullptr);
  std::string path = resolved != nullptr ? resolved : folder;
  std::free(resolved);
  return path;
}

char* Map(int descriptor, std::size_t size, int flags) {
  void* const mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  return mapping != MAP_FAILED ? static_cast<char*>(mapping) : nullptr;
}

// Advances `offset`. Returns an errno, or zero.
int WriteAt(int descriptor, std::uint64_t& offset, std::string_view first,
            std::string_view second) {
  while (!first.empty() || !second.empty()) {
    const iovec pieces[] = {{const_cast<char*>(first.data()), first.size()},
                            {const_cast<char*>(second.data()), second.size()}};
    const ssize_t written = pwritev(descriptor, pieces, 2, static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written < 0 ? errno : ENOSPC;
    const std::size_t of_first = std::min<std::size_t>(written, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(written - of_first);
    offset += written;
  }
  return 0;
}

std::string CannotCreate(const std::string& path, int error) {
  return "cannot create " + path + ": " + std::strerror(error);
}

}  // namespace

char* MapForWriting(int descriptor, std::size_t size) {
  // With its blocks reserved, a store to the mapping cannot fault on a full disk.
  errno = posix_fallocate(descriptor, 0, static_cast<off_t>(size));
  return errno == 0 ? Map(descriptor, size, MAP_SHARED) : nullptr;
}

RankFiles::~RankFiles() {
  if (mapping_ != nullptr) munmap(mapping_, mapping_size_);
  if (descriptor_ >= 0) close(descriptor_);
  if (tail_descriptor_ >= 0) close(tail_descriptor_);
}

std::string RankFiles::Create(const std::string& folder, Rank rank, std::string_view header,
                              std::size_t tail_capacity) {
  const std::string prefix = Absolute(folder) + "/";
  const std::string path = prefix + RankFileName(rank);
  tail_path_ = prefix + TailFileName(rank);
  owner_ = getpid();
  identity_ = Checksum(header);

  descriptor_ = CreatePrivateFile(path);
  if (descriptor_ < 0) return CannotCreate(path, errno);
  if (const int error = Write(StartOfFile(ChunkKind::kRankHeader, header), {})) {
    return CannotCreate(path, error);
  }
  if (const int error = MapTail(kTailPayloadOffset + tail_capacity)) {
    return CannotCreate(tail_path_, error);
  }
  std::ranges::copy(Preamble(), mapping_);
  tail_ = mapping_ + kTailPayloadOffset;
  commit_ = reinterpret_cast<std::uint64_t*>(mapping_ + kTailCommitOffset);
  PrepareSlot();
  Commit({.next = tail()}, false);
  return {};
}

int RankFiles::MapTail(std::size_t size) {
  if (!MayGrowTo(size)) return EFBIG;
  const int descriptor = CreatePrivateFile(tail_path_);
  if (descriptor < 0) return errno;
  mapping_size_ = size;
  mapping_ = MapForWriting(descriptor, size);
  if (mapping_ == nullptr && errno != ENOSPC && errno != EDQUOT) {
    mapping_ = Map(-1, size, MAP_PRIVATE | MAP_ANONYMOUS);
    if (mapping_ != nullptr) {
      tail_descriptor_ = descriptor;
      return 0;
    }
  }
  const int error = mapping_ == nullptr ? errno : 0;
  close(descriptor);
  if (error != 0) unlink(tail_path_.c_str());
  return error;
}

int RankFiles::Write(std::string_view first, std::string_view second) {
  if (!MayGrowTo(size_ + first.size() + second.size())) return EFBIG;
  return WriteAt(descriptor_, size_, first, second);
}

// The records go first, so that the file never claims more than it has.
void RankFiles::Save(bool complete) {
  if (!needs_saving() || stopped() || getpid() != owner_) return;
  const int programs_errno = errno;
  const auto state = static_cast<std::uint32_t>(word_);
  const std::size_t length = state >> kLengthShift;
  saved_length_ = std::min(saved_length_, length);
  std::uint64_t offset = kTailPayloadOffset + saved_length_;
  const int error =
      WriteAt(tail_descriptor_, offset, {tail_ + saved_length_, length - saved_length_}, {});
  if (error == 0) {
    saved_length_ = length;
    char start[kTailPayloadOffset];
    std::memcpy(start, mapping_, sizeof start);
    const std::uint64_t word =
        htole64(complete ? word_ : word_ ^ CommitWord(kMayBeBehind << kErrorShift, 0, 0));
    std::memcpy(start + kTailCommitOffset, &word, sizeof word);
    WriteAt(tail_descriptor_, offset = 0, {start, sizeof start}, {});
  }
  errno = programs_errno;
}

void RankFiles::PrepareSlot() {
  const std::uint32_t slot = (word_ >> kSlotShift & 1) ^ 1;
  const std::uint64_t size = htole64(size_);
  std::memcpy(mapping_ + kTailSlotsOffset + 8 * slot, &size, 8);
  empty_word_ = CommitWord(slot << kSlotShift, 0, TailSeed(identity_, size_));
}

bool RankFiles::Append(ChunkHeader header, std::string_view payload) {
  // A forked child shares the mapping and the descriptor, but the trace is not its own.
  if (getpid() != owner_) commit_ = &discarded_;
  if (stopped()) return false;
  header.size = static_cast<std::uint32_t>(payload.size());
  header.checksum = Checksum(payload);
  const int programs_errno = errno;
  const int error = payload.size() > kMaxChunkSize
                        ? EFBIG
                        : Write(EncodeChunkHeader(header, identity_, size_), payload);
  errno = programs_errno;
  if (error != 0) {
    Stop(error);
    return false;
  }
  PrepareSlot();
  return true;
}

void RankFiles::Stop(int error) {
  Publish(word_ ^ CommitWord(std::clamp(error, 1, kMayBeBehind - 1) << kErrorShift, 0, 0));
  Save(/*complete=*/true);
  commit_ = &discarded_;
}

void RankFiles::Finish() {
  if (!Append({.kind = ChunkKind::kEnd, .in_call = in_call()}, {})) return;
  // A network file system may report a failure to write only now.
  if (close(std::exchange(descriptor_, -1)) != 0) return Stop(errno);
  commit_ = &discarded_;
  // A network file system keeps an open file under another name.
  if (needs_saving()) close(std::exchange(tail_descriptor_, -1));
  unlink(tail_path_.c_str());
}

}  // namespace rmacheck::binary
