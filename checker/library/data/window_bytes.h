// Follows the operations on one rank's windows, and its looks at them, until they can be compared.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "checker/library/data/window_snapshot.h"
#include "sim/core/state.h"

namespace rmacheck::bytes {

class WindowBytes {
 public:
  WindowBytes(Rank owner, const TraceInfo& info, const sim::State& state, Completions& completions,
              Tally& tally);

  // These two take the owner's own events, once the machine has entered them.
  void EnteredCall(const Event& event, const sim::Clock& before);
  void EnteredLook(const Event& look);

  void Began(const sim::Access& begun, const sim::StartClocks& past, Payloads payloads);
  // The operations that `origin` has taken from this buffer may have sent other bytes.
  void SourceChanged(Rank origin, std::int64_t source);
  // From here on, the rank may have written anything.
  void LoseSightOf(const sim::RankState& rank);
  void Finish();

 private:
  [[nodiscard]] bool IsLent(const ByteSet& bytes) const;
  [[nodiscard]] bool IsSelf(const Event& lock) const;
  [[nodiscard]] sim::Tick Frontier() const;
  void NoteAttention(const Event& event, const sim::CallInstance& place);
  void MarkUnknown(const sim::Access& begun, std::shared_ptr<DataAccess> access);
  void CompareOldestLook();

  const sim::State& state_;
  Completions& completions_;
  Tally& tally_;
  bool one_clock_;
  WindowHistory history_;
  std::deque<MemorySnapshot> looks_;
  std::size_t waiting_bytes_ = 0;  // of the looks
  bool look_is_open_ = false;      // no call has come since the last of them
  OwnersCall call_;
  Attention attention_;
  int own_locks_ = 0;
  // By origin, and whether passive: one access that stands for those that cannot be compared.
  std::map<std::pair<Rank, bool>, std::shared_ptr<DataAccess>> unknown_writes_;
};

}  // namespace rmacheck::bytes
