// What stands in for the trace's files and the steering socket when a search runs the ranks inside
// its own worker. It outlives the runs, and has a heap of its own, so it copies all that it keeps.
#pragma once

#include <span>

#include "recorder/preload/interface.h"
#include "recorder/protocol/message.h"
#include "traces/symbols/variable.h"

namespace rmacheck::recorder {

// Each method is about the rank that is running.
class Host : public EventSink {
 public:
  // A call stack, innermost first, and where on the stack all but its first address lay.
  struct Unwound {
    std::span<const Word> return_addresses;
    std::span<const Word* const> slots;
  };

  virtual void Start(const RankHeader& header) = 0;
  virtual SiteId SiteOf(std::span<const Word> return_addresses) = 0;
  // Unwinding takes longer than a run, so it is done once. Empty if the stack is a new one.
  virtual Unwound Recall(Origin origin) = 0;
  virtual void Remember(Origin origin, Unwound stack) = 0;

  virtual FoundVariable FindVariable(const VariableQuery& query) = 0;
  virtual void Tell(const steering::Message& message) = 0;
  // Null if there is none yet. It is valid until the rank yields.
  virtual const steering::Message* TakeOrder() = 0;

 protected:
  ~Host() = default;
};

}  // namespace rmacheck::recorder
