#include "launch/player/journal.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace rmacheck::player {
namespace {

struct Header {
  std::int64_t kind;
  std::int64_t number;
  std::uint64_t size;
};

void WriteAll(int descriptor, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t written = write(descriptor, static_cast<const char*>(bytes) + done, size - done);
    if (written < 0 && errno != EINTR) _exit(2);
    done += written > 0 ? written : 0;
  }
}

}  // namespace

void Append(int descriptor, Entry::Kind kind, std::int64_t number, std::string_view text) {
  const Header header{static_cast<std::int64_t>(kind), number, text.size()};
  WriteAll(descriptor, &header, sizeof header);
  WriteAll(descriptor, text.data(), text.size());
}

std::vector<Entry> ParseJournal(std::string_view bytes) {
  std::vector<Entry> entries;
  for (Header header{}; bytes.size() >= sizeof header; bytes.remove_prefix(header.size)) {
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    if (header.size > bytes.size()) break;
    entries.push_back({static_cast<Entry::Kind>(header.kind), header.number,
                       std::string(bytes.substr(0, header.size))});
  }
  return entries;
}

}  // namespace rmacheck::player
