#include "traces/binary/rank_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <map>
#include <new>

#include "traces/binary/details_codec.h"
#include "traces/binary/encoder.h"
#include "traces/binary/packing.h"
#include "traces/binary/rank_files.h"
#include "traces/notes.h"

namespace rmacheck {
namespace {

using namespace binary;

// A reader holds a chunk of every rank at once, so the chunks of a large job are small.
std::size_t ChunkCapacity(const RankHeader& header) {
  constexpr std::size_t kWithData = 256 << 10;
  static_assert(2 * kWithData < kMaxTailSize);
  return std::clamp<std::size_t>((64 << 20) / std::max(header.ranks, 1), 4 << 10,
                                 header.has_data ? kWithData : 64 << 10);
}

std::string EncodeRankHeader(const RankHeader& header) {
  ByteWriter out;
  out.Varint(header.rank);
  out.Varint(header.ranks);
  out.Byte(std::endian::native == std::endian::big);
  // These two make the header, whose checksum identifies the file, differ from run to run.
  out.Varint(std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  out.Varint(getpid());
  out.String(header.host);
  out.String(header.library);
  out.Pairs(header.environment);
  out.Byte((header.has_data ? kHasDataBit : 0) | (header.deep ? kDeepBit : 0) |
           (header.instrumented ? kInstrumentedBit : 0));
  if (!header.program.empty()) out.String(header.program);
  return std::move(out.bytes);
}

}  // namespace

class RankWriter::Impl {
 public:
  std::string Create(const std::string& folder, const RankHeader& header) {
    capacity_ = ChunkCapacity(header);
    if (header.has_data) packer_.emplace();
    std::string error = files_.Create(folder, header.rank, EncodeRankHeader(header), capacity_);
    if (error.empty()) StartChunk(false);
    return error;
  }

  SiteId DefineSite(std::span<const RawFrame> frames) {
    frames = frames.first(std::min(frames.size(), kMaxFrames));
    Guarded([&] {
      ByteWriter out;
      out.Varint(frames.size());
      for (const RawFrame& frame : frames) {
        const auto [module, is_new] = modules_.try_emplace(frame.module, modules_.size());
        out.Varint(module->second);
        if (is_new) out.String(frame.module);
        out.Varint(frame.offset);
      }
      if (files_.Append({.kind = ChunkKind::kSite}, out.bytes)) {
        files_.Commit(end_, files_.in_call());
      }
    });
    return ++sites_;
  }

  std::int32_t DefineThread() {
    Guarded([&] {
      if (files_.Append({.kind = ChunkKind::kThread}, {})) files_.Commit(end_, files_.in_call());
    });
    return ++threads_;
  }

  [[gnu::always_inline]] std::uint64_t Call(const Event& event, bool amended_later) {
    Context* const context = RoutineContext(event);
    if (context == nullptr) [[unlikely]]
      return CallCarefully(event, amended_later);
    Commit(encoder_.CallWithoutDetails(end_, *context, event, amended_later), true);
    return calls_++;
  }

  [[gnu::always_inline]] std::uint64_t CallAgain(const Event& event) {
    if (end_.next >= limit_ || !encoder_.has_latest()) [[unlikely]]
      return CallCarefully(event, false);
    Commit(encoder_.CallAgain(end_, event), true);
    return calls_++;
  }

  void Returned() { files_.CommitReturn(); }

  void Returned(const Event& event) {
    if (event.details && event.details == latest_data_ && ReturnWithoutData(event)) return;
    Write(event, false,
          [&](Cursor out, Context& context) { return encoder_.Return(out, context, event); });
  }

  void Amend(std::uint64_t index, const Event& event) {
    Write(event, files_.in_call(), [&](Cursor out, Context& context) {
      const std::uint64_t distance = calls_ - index;
      if (distance > kNearDistance) oldest_far_amendment_ = std::min(oldest_far_amendment_, index);
      return encoder_.Amend(out, context, event, distance);
    });
  }

  [[nodiscard]] std::uint64_t stored_bytes() const { return files_.size(); }

  [[nodiscard]] bool needs_saving() const { return files_.needs_saving(); }
  void Save(bool complete) { files_.Save(complete); }

  void Close() {
    Guarded([&] {
      if (SealTail()) files_.Finish();
    });
  }

 private:
  using Context = Encoder::Context;

  // The call's record has the data already.
  [[gnu::noinline]] bool ReturnWithoutData(Event event) {
    event.details = nullptr;
    Context* const context = RoutineContext(event);
    if (context == nullptr || !encoder_.HasOnlyReturned(*context, event)) return false;
    Commit(encoder_.Return(end_, *context, event), false);
    return true;
  }

  // Null unless the record is sure to fit, and needs neither Details nor a new context.
  [[nodiscard, gnu::always_inline]] Context* RoutineContext(const Event& event) const {
    return end_.next < limit_ && !event.details ? encoder_.Find(event) : nullptr;
  }

  template <typename Encode>
  void Write(const Event& event, bool in_call, Encode encode) {
    Context* const context = RoutineContext(event);
    if (context == nullptr) [[unlikely]]
      return WriteCarefully(event, in_call, encode);
    Commit(encode(end_, *context), in_call);
  }

  void Commit(Cursor end, bool in_call) {
    end_ = end;
    files_.Commit(end, in_call);
  }

  // Runs what may allocate or fail. Once the files have stopped, no record is routine.
  template <typename Action>
  void Guarded(Action action) {
    try {
      if (!files_.stopped()) action();
    } catch (const std::bad_alloc&) {
      files_.Stop(ENOMEM);
    }
    if (files_.stopped()) limit_ = files_.tail();
  }

  template <typename Encode>
  [[gnu::noinline]] void WriteCarefully(const Event& event, bool in_call, Encode encode) {
    Guarded([&] {
      details_.bytes.clear();
      if (event.details) EncodeDetails(*event.details, details_);
      const std::size_t needed = kMaxRecordSize + details_.bytes.size();
      const std::size_t used = end_.next - files_.tail();
      if ((used + needed >= capacity_ || encoder_.full()) && !SealTail()) return;

      std::string oversized(needed < capacity_ ? 0 : needed, '\0');
      Cursor out = oversized.empty() ? end_ : Cursor{.next = oversized.data()};
      Context& context = encoder_.FindOrAdd(out, event);
      out = encode(out, context);
      out.Copy(details_.bytes);
      if (oversized.empty()) {
        Commit(out, in_call);
      } else {
        Seal({oversized.data(), out.next}, in_call);
      }
    });
  }

  [[gnu::noinline]] std::uint64_t CallCarefully(const Event& event, bool amended_later) {
    const std::uint64_t index = calls_;
    files_.CommitReturn();
    latest_data_ = event.more().data.empty() ? nullptr : event.details;
    WriteCarefully(event, true, [&](Cursor out, Context& context) {
      ++calls_;  // only now, so that it counts towards the chunk that it lands in
      return encoder_.Call(out, context, event, amended_later);
    });
    return index;
  }

  bool SealTail() {
    return end_.next == files_.tail() || Seal({files_.tail(), end_.next}, files_.in_call());
  }

  bool Seal(std::string_view payload, bool in_call) {
    ChunkHeader header{.in_call = in_call,
                       .calls = static_cast<std::uint32_t>(calls_ - sealed_calls_),
                       .oldest_far_amendment = oldest_far_amendment_};
    if (const auto packed = packer_ ? packer_->Pack(payload) : std::nullopt) {
      header.kind = ChunkKind::kPackedEvents;
      payload = *packed;
    }
    if (!files_.Append(header, payload)) return false;
    StartChunk(in_call);
    return true;
  }

  void StartChunk(bool in_call) {
    sealed_calls_ = calls_;
    oldest_far_amendment_ = kNoEvent;
    encoder_.Reset();
    limit_ = files_.tail() + capacity_ - kMaxRecordSize;
    Commit({.next = files_.tail()}, in_call);
    files_.Save(/*complete=*/false);
    // The old records may be overwritten only once the tail no longer claims them.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  Cursor end_;
  const char* limit_ = nullptr;
  std::uint64_t calls_ = 0;
  std::uint64_t sealed_calls_ = 0;
  std::uint64_t oldest_far_amendment_ = kNoEvent;
  RankFiles files_;
  Encoder encoder_;
  std::optional<Packer> packer_;

  std::size_t capacity_ = 0;
  ByteWriter details_;
  std::shared_ptr<const Details> latest_data_;
  SiteId sites_ = 0;
  std::int32_t threads_ = 0;
  std::map<std::string, std::uint64_t> modules_;
};

bool CanMapFilesIn(const std::string& folder) {
  constexpr std::size_t kSize = 4096;
  std::string path = folder + "/probe-XXXXXX" + kNoteSuffix;
  const int descriptor = mkostemps(path.data(), sizeof kNoteSuffix - 1, O_CLOEXEC);
  if (descriptor < 0) return false;
  char* const mapping = MapForWriting(descriptor, kSize);
  if (mapping != nullptr) munmap(mapping, kSize);
  close(descriptor);
  unlink(path.c_str());
  return mapping != nullptr;
}

std::unique_ptr<RankWriter> RankWriter::Create(const std::string& folder, const RankHeader& header,
                                               std::string& error) {
  auto impl = std::make_unique<Impl>();
  error = impl->Create(folder, header);
  if (!error.empty()) return nullptr;
  return std::unique_ptr<RankWriter>(new RankWriter(std::move(impl)));
}

RankWriter::RankWriter(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RankWriter::RankWriter(EventSink& sink) : sink_(&sink) {}
RankWriter::~RankWriter() = default;

SiteId RankWriter::DefineSite(std::span<const RawFrame> frames) {
  return impl_->DefineSite(frames);
}

std::int32_t RankWriter::DefineThread() { return impl_->DefineThread(); }

std::uint64_t RankWriter::Call(const Event& event, bool amended_later) {
  if (sink_ != nullptr) [[unlikely]]
    return sink_->Call(event);
  return impl_->Call(event, amended_later);
}

std::uint64_t RankWriter::CallAgain(const Event& event) {
  if (sink_ != nullptr) [[unlikely]]
    return sink_->Call(event);
  return impl_->CallAgain(event);
}

void RankWriter::Returned() { sink_ == nullptr ? impl_->Returned() : sink_->Returned(nullptr); }
void RankWriter::Returned(const Event& event) {
  sink_ == nullptr ? impl_->Returned(event) : sink_->Returned(&event);
}
void RankWriter::Amend(std::uint64_t index, const Event& event) {
  sink_ == nullptr ? impl_->Amend(index, event) : sink_->Amend(index, event);
}
std::uint64_t RankWriter::stored_bytes() const {
  return sink_ == nullptr ? impl_->stored_bytes() : 0;
}
bool RankWriter::needs_saving() const { return sink_ == nullptr && impl_->needs_saving(); }
void RankWriter::Save(bool complete) {
  if (sink_ == nullptr) impl_->Save(complete);
}
void RankWriter::Close() {
  if (sink_ == nullptr) impl_->Close();
}

}  // namespace rmacheck
