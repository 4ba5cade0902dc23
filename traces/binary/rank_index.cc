#include "traces/binary/rank_index.h"

#include <fmt/core.h>

#include <system_error>

#include "traces/binary/bytes.h"
#include "traces/binary/tail.h"
#include "traces/trace.h"

namespace rmacheck::binary {
namespace {

constexpr std::size_t kMaxModulePath = 4096;
constexpr std::int32_t kMaxThreads = 32767;

struct Tail {
  EventChunk chunk;
  std::uint64_t sealed_size = 0;
  int error = 0;
};

Tail ReadTail(const InputFile& file, std::uint64_t identity) {
  file.CheckPreamble();
  const std::string words = file.Read(kTailCommitOffset, kTailPayloadOffset - kTailCommitOffset);
  ByteReader in(words);
  const std::uint64_t commit = in.Word(8);
  const std::uint64_t slots[] = {in.Word(8), in.Word(8)};
  const auto state = static_cast<std::uint32_t>(commit);
  const std::uint64_t sealed_size = slots[state >> kSlotShift & 1];

  const std::string payload = file.Read(kTailPayloadOffset, state >> kLengthShift);
  std::uint32_t sum = 0;
  for (const char byte : payload) sum += static_cast<std::uint8_t>(byte);
  if (commit != CommitWord(state, sum, TailSeed(identity, sealed_size))) {
    throw Damage("the file is damaged or from another run: its checksum does not match");
  }
  // Nothing says what the tail amends, so it may amend anything.
  const ChunkHeader header{.in_call = (state & kInCallBit) != 0,
                           .size = state >> kLengthShift,
                           .oldest_far_amendment = 0,
                           .checksum = Checksum(payload)};
  return {{{header, kTailPayloadOffset}, true}, sealed_size, std::uint8_t(state >> kErrorShift)};
}

class Indexer {
 public:
  Indexer(const std::filesystem::path& folder, Rank rank) : rank_(rank) {
    index_.events.path = folder / RankFileName(rank);
    std::error_code ignored;
    const std::filesystem::path tail_path = folder / TailFileName(rank);
    if (std::filesystem::exists(tail_path, ignored)) index_.events.tail_path = tail_path;
  }

  RankIndex Run() && {
    try {
      const InputFile file(index_.events.path);
      index_.fingerprint.size = file.size();
      const std::uint64_t start = ReadHeader(file);
      const std::optional<Tail> tail = FindTail();
      ReadChunks(file, start, tail);
    } catch (const Damage& damage) {
      Cut(index_.events.path, damage.what());
    }
    return std::move(index_);
  }

 private:
  void Cut(const std::string& path, std::string_view cause) {
    if (index_.events.cut.empty()) index_.events.cut = fmt::format("{}: {}", path, cause);
  }

  std::uint64_t ReadHeader(const InputFile& file) {
    const Chunk chunk = file.FirstChunk(ChunkKind::kRankHeader);
    const std::string payload = file.Payload(chunk);
    ByteReader in(payload);
    const std::uint64_t rank = in.Varint();
    const std::uint64_t ranks = in.Varint();
    if (ranks > kMaxRanks) {
      throw Damage(fmt::format("the run has {} ranks, and the limit is {}", ranks, kMaxRanks));
    }
    if (rank != static_cast<std::uint64_t>(rank_) || rank >= ranks) {
      throw Damage(fmt::format("the file holds rank {} of {}", rank, ranks));
    }
    index_.big_endian = in.Byte() != 0;
    index_.started = std::chrono::nanoseconds(in.Varint());
    in.Varint();  // the process id only makes the header unique
    index_.header =
        RankHeader{rank_, static_cast<Rank>(ranks), in.String(), in.String(), in.Pairs()};
    const std::uint8_t contents = in.empty() ? 0 : in.Byte();
    index_.header->has_data = (contents & kHasDataBit) != 0;
    index_.header->deep = (contents & kDeepBit) != 0;
    index_.header->instrumented = (contents & kInstrumentedBit) != 0;
    if (!in.empty()) index_.header->program = in.String();
    index_.fingerprint.identity = chunk.header.checksum;
    return chunk.end();
  }

  std::optional<Tail> FindTail() {
    if (index_.events.tail_path.empty()) return std::nullopt;
    try {
      const InputFile file(index_.events.tail_path);
      const Tail tail = ReadTail(file, index_.fingerprint.identity);
      index_.fingerprint.unsealed = file.ChecksumFrom(0, 0);
      return tail;
    } catch (const Damage& damage) {
      Cut(index_.events.tail_path, damage.what());
      return std::nullopt;
    }
  }

  // Beyond the place that a tail continues, the file holds at most a part of that same tail.
  void ReadChunks(const InputFile& file, std::uint64_t offset, const std::optional<Tail>& tail) {
    while (!tail || offset != tail->sealed_size) {
      if (!tail && offset == file.size()) {
        throw Damage(fmt::format("the file is cut short at byte {}, or {} is missing", offset,
                                 TailFileName(rank_)));
      }
      const Chunk chunk = file.ChunkAt(offset, index_.fingerprint.identity);
      offset = chunk.end();
      if (chunk.header.kind == ChunkKind::kEvents ||
          chunk.header.kind == ChunkKind::kPackedEvents) {
        AddEvents({chunk});
      } else if (chunk.header.kind == ChunkKind::kSite) {
        AddSite(file.Payload(chunk));
      } else if (chunk.header.kind == ChunkKind::kThread && index_.threads < kMaxThreads) {
        ++index_.threads;
      } else if (chunk.header.kind == ChunkKind::kEnd && !tail && offset == file.size()) {
        return AddEvents({chunk});  // it has none, but says whether the last call returned
      } else {
        throw Damage(fmt::format("the bytes from {} on do not belong to the trace", offset));
      }
    }
    AddEvents(tail->chunk);
    index_.fingerprint.unsealed = file.ChecksumFrom(offset, index_.fingerprint.unsealed);
    if (tail->error == kMayBeBehind) {
      throw Damage(
          "the rank was killed, and its latest calls may be lost, as the file system cannot map "
          "files");
    }
    if (tail->error != 0) {
      throw Damage("the recorder could not write any more: " +
                   std::generic_category().message(tail->error));
    }
  }

  void AddEvents(EventChunk chunk) {
    chunk.first_call = calls_;
    calls_ += chunk.header.calls;
    index_.events.chunks.push_back(chunk);
  }

  void AddSite(std::string_view payload) {
    ByteReader in(payload);
    std::vector<RawFrame> frames;
    for (std::size_t left = in.Count(); left > 0; --left) {
      const std::uint64_t module = in.Varint();
      if (module == modules_.size()) modules_.push_back(in.String());
      if (module >= modules_.size() || modules_[module].size() > kMaxModulePath ||
          frames.size() == kMaxFrames) {
        throw Damage("a call stack is malformed");
      }
      frames.push_back({modules_[module], in.Varint()});
    }
    index_.sites.push_back(std::move(frames));
  }

  Rank rank_;
  RankIndex index_;
  std::uint64_t calls_ = 0;
  std::vector<std::string> modules_;
};

}  // namespace

RankIndex IndexRank(const std::filesystem::path& folder, Rank rank) {
  return Indexer(folder, rank).Run();
}

}  // namespace rmacheck::binary
