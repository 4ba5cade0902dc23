#include "launch/player/journal.h"

#include <endian.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace rmacheck::player {
namespace {

// Little-endian, since the player may run on another kind of machine than rmacheck.
struct Header {
  std::uint64_t kind;
  std::uint64_t number;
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
  const Header header{htole64(static_cast<std::uint64_t>(kind)), htole64(number),
                      htole64(text.size())};
  WriteAll(descriptor, &header, sizeof header);
  WriteAll(descriptor, text.data(), text.size());
}

std::vector<Entry> ParseJournal(std::string_view bytes) {
  std::vector<Entry> entries;
  for (Header header{}; bytes.size() >= sizeof header; bytes.remove_prefix(header.size)) {
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    header = {le64toh(header.kind), le64toh(header.number), le64toh(header.size)};
    if (header.size > bytes.size()) break;
    entries.push_back({static_cast<Entry::Kind>(header.kind),
                       static_cast<std::int64_t>(header.number),
                       std::string(bytes.substr(0, header.size))});
  }
  return entries;
}

}  // namespace rmacheck::player
