// Compares what calls wrote to and read from one file with what looks found in it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "checker/library/data/tally.h"
#include "sim/core/state.h"

namespace rmacheck::bytes {

class FileBytes {
 public:
  FileBytes(std::string path, bool writes_are_known, const sim::State& state,
            Completions& completions, Tally& tally);

  void Began(const sim::Access& begun, const sim::StartClocks& past, Payloads payloads);
  // Once the machine has entered the look. `call` is its rank's latest, on the file `object`.
  void Looked(const Event& look, const sim::CallInstance& call, sim::ContextId object);
  // From here on, the rank may have written anything.
  void LoseSightOf(const sim::RankState& rank);
  // Between calls.
  void Tidy();
  void Finish();

 private:
  enum class Purpose : std::uint8_t { kRead, kAfterSync, kBeyondEnd, kHoles };
  struct Observation {
    Purpose purpose = Purpose::kRead;
    sim::CallInstance call;
    std::shared_ptr<DataAccess> access;
  };
  // A write that begins later may yet explain it.
  struct Suspicion {
    Corruption corruption;
    std::shared_ptr<DataAccess> seen;
  };
  // What a rank found as it entered its current call.
  struct EntryLook {
    std::int64_t index = 0;  // of the latest event
    std::vector<Event> events;
  };

  [[nodiscard]] std::shared_ptr<DataAccess> AccessOfLook(const Event& look,
                                                         sim::ContextId object) const;
  [[nodiscard]] std::string AtEntry(Rank rank, const ByteSet& bytes) const;
  void AddWrite(std::shared_ptr<DataAccess> write);
  void Observe(Purpose purpose, const sim::CallInstance& call, std::shared_ptr<DataAccess> access);
  void CompareAll();
  void Compare(const Observation& observation, const AccessPart& read, ByteRange segment,
               std::span<const AccessPart> parts);
  void Suspect(const Observation& observation, const AccessPart& read, ByteRange segment,
               const Judgement& judgement);
  [[nodiscard]] std::optional<std::int64_t> Search(const DataAccess& look,
                                                   const Corruption& lost) const;
  void Forget();

  std::string path_;
  bool writes_are_known_;
  const sim::State& state_;
  Completions& completions_;
  Tally& tally_;
  std::vector<std::shared_ptr<DataAccess>> writes_;
  std::map<const DataAccess*, Observation> observations_;
  std::vector<Suspicion> suspects_;
  std::map<Rank, EntryLook> entry_looks_;
  std::map<sim::ContextId, std::int64_t> collective_ends_;  // of all that each open has written
  std::set<std::int64_t> wrong_on_return_;                  // collective writes, by serial
  std::size_t held_bytes_ = 0;
  std::size_t bytes_before_comparing_;
};

}  // namespace rmacheck::bytes
