// Adds to the trace the bytes that one-sided and file calls move. It works from events alone, so it
// is the same for every ABI and does not rely on the library's own reading of a datatype.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "recorder/data/buffers.h"
#include "recorder/data/file_watch.h"
#include "recorder/data/window_watch.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class DataRecorder {
 public:
  DataRecorder(EventLog& log, const KnownBlocks& blocks, const Buffers& buffers,
               std::int64_t most_megabytes);

  // The call is about to be written and made. `promised` says that someone will amend it already.
  // True if this will.
  bool Entering(Event& call, bool promised);
  // The call has been written as over. `member` is this rank in a window that it has created.
  void Left(const Promise& call, int member);
  // No more bytes are recorded, which the trace says once.
  void Stop(const std::string& reason);

 private:
  struct Fetch {
    Promise call;
    ByteSet bytes;
  };
  // A buffer that must stay as it is until its operation completes.
  struct Source {
    std::int64_t address;
    ByteSet bytes;
    std::int64_t value;
    std::shared_ptr<const Details> data;
  };
  // The pending operations on one target.
  struct TargetState {
    std::vector<Source> sources;
    std::vector<Fetch> fetches;
    std::vector<Handle> requests;
  };

  bool HasStopped();
  void Omit(const std::string& what, SiteId site = 0);
  std::optional<ByteSet> Select(const Event& call, std::int64_t address, std::int64_t count,
                                Handle type);
  void AddData(Event& call, const ByteSet& bytes);
  void AddOperand(Event& call, const ByteSet& bytes);
  void EnterOneSided(Event& call, bool promised);
  void EnterFileAccess(Event& call);
  void Await(const Promise& call, ByteSet bytes);
  void KeepRequest(std::vector<Handle>& requests, Handle request);
  void Complete(Fetch& fetch);
  void Complete(Handle request_or_file);
  void Complete(TargetState& pending);
  void CompleteRequests(const Event& event);
  void CompleteEpoch(const Event& event);

  EventLog& log_;
  std::int64_t most_megabytes_;
  bool stopped_ = false;
  const Buffers& buffers_;
  WindowWatch windows_;
  FileWatch files_;
  std::shared_ptr<const Details> latest_data_;  // of a put or accumulate
  std::optional<ByteSet> result_;               // of the call that is running
  // By window and target.
  std::unordered_map<Handle, std::unordered_map<std::int64_t, TargetState>> targets_;
  std::unordered_map<Handle, Fetch> awaited_;  // by request, or by the file of a split collective
};

}  // namespace rmacheck::recorder
