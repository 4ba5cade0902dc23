// What one rank's files hold and where, found without reading their events.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "traces/binary/input_file.h"
#include "traces/binary/rank_writer.h"

namespace rmacheck::binary {

struct EventChunk : Chunk {
  bool in_tail = false;
  std::uint64_t first_call = 0;  // the index, within the rank, of its first call
};

// The events of a rank that can be read.
struct RankChunks {
  std::string path;
  std::string tail_path;  // empty if the rank was closed
  std::vector<EventChunk> chunks;
  std::string cut;  // why nothing follows them, with the file's name; empty if that is the end

  [[nodiscard]] const std::string& PathOf(std::size_t chunk) const {
    return chunks[chunk].in_tail ? tail_path : path;
  }
  // Throws Damage. No descriptor is kept, as there may be more ranks than descriptors.
  [[nodiscard]] std::string Load(std::size_t chunk) const {
    return InputFile(PathOf(chunk)).Payload(chunks[chunk]);
  }
};

// Tells the files of a rank from any others, and from later states of themselves.
struct Fingerprint {
  std::uint64_t identity = 0;  // zero without a readable header
  std::uint64_t size = 0;
  std::uint64_t unsealed = 0;  // a checksum of the bytes that no chunk covers

  bool operator==(const Fingerprint&) const = default;
};

struct RankIndex {
  std::optional<RankHeader> header;
  bool big_endian = false;
  std::chrono::nanoseconds started{};        // since 1970, by its host's clock
  std::vector<std::vector<RawFrame>> sites;  // the first has id 1
  std::int32_t threads = 0;                  // besides the main one
  Fingerprint fingerprint;
  RankChunks events;

  // Leaves nothing of the rank but a cut.
  void Discard(const std::string& cause) {
    *this = {.events = {.path = events.path, .cut = events.path + ": " + cause}};
  }
};

// Damage ends the index and sets its cut. Only a newer version throws, an InputError.
RankIndex IndexRank(const std::filesystem::path& folder, Rank rank);

}  // namespace rmacheck::binary
