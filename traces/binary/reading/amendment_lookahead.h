// Finds the amendments that lie too far after their calls for a reader to wait for them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "traces/binary/rank_index.h"
#include "traces/event.h"

namespace rmacheck::binary {

// Each chunk's header names the oldest call that it amends, so a chunk is visited only when it has
// the amendment that is wanted, and one that never comes costs nothing. A visit keeps three times
// as many amendments as that chunk has given so far. Memory thus follows the number of operations
// that were pending at once, and a chunk is decoded a logarithmic number of times.
class AmendmentLookahead {
 public:
  // A visit to a chunk close to the reader keeps up to `nearby_quota` amendments at once. The other
  // arguments must outlive this object.
  AmendmentLookahead(const RankChunks& events, Rank rank, std::span<const SiteId> sites,
                     std::size_t nearby_quota);

  // Replaces `event`, the call of index `call`, if it has an amendment. Indices must increase from
  // one request to the next.
  void Amend(std::uint64_t call, Event& event);

 private:
  // Events are large and mostly zero, so only the fields of their operations are kept.
  struct Amendment {
    std::uint64_t call;
    Op op;
    Form form;
    SiteId site;
    std::size_t first_value;
    std::shared_ptr<const Details> details;
  };
  struct Amendments {
    std::vector<Amendment> list;
    std::vector<std::int64_t> values;

    void Add(std::uint64_t call, const Event& event);
    void Unpack(const Amendment& amendment, Event& event) const;
  };
  struct Source {
    std::uint64_t next_call;  // it amends none between the last one taken and this
    std::size_t chunk;
    std::uint64_t unkept = kNoEvent;  // the oldest call whose amendment was seen but not kept
    std::size_t taken = 0;
    Amendments kept;  // the oldest last
  };

  static bool IsLater(const Source& a, const Source& b) { return a.next_call > b.next_call; }
  // Restores the heap after a change to its top.
  void Reposition();
  void Visit(Source& source, std::uint64_t from_call);
  void Collect(std::size_t chunk, std::uint64_t from_call, Amendments& amendments) const;

  const RankChunks& events_;
  Rank rank_;
  std::span<const SiteId> sites_;
  std::size_t nearby_quota_;
  std::vector<Source> sources_;  // a heap, by next_call
  Amendments spare_;             // empty, with the memory of a finished source
};

}  // namespace rmacheck::binary
