// One-sided operations that the program has issued, and the library has not been given yet.
#pragma once

#include <map>
#include <vector>

#include "recorder/mpi/call.h"
#include "recorder/mpi/steering/substitutes.h"

namespace rmacheck::recorder {

class DeferredOperations {
 public:
  // Returns the first byte that it touches at its target and the end, from its displacement.
  std::vector<std::int64_t> Add(std::int64_t id, const Call& call, const Invocation& real);
  // The program's call is about to return. Does nothing if the operation has been made.
  void KeepDatatypes(std::int64_t id);
  // The program may be about to reuse the buffers of operations that are complete at the origin.
  void CopyOrigins();

  void Make(std::int64_t id, bool flush);

 private:
  struct Operation {
    Invocation invocation;
    const Row* row = nullptr;
    int target = 0;
    std::int64_t count = 0;
    std::vector<KeptType> types;
    std::shared_ptr<void> origin;
  };

  std::map<std::int64_t, Operation> operations_;
  std::int64_t copied_ = 0;  // the latest that CopyOrigins has seen
};

}  // namespace rmacheck::recorder
