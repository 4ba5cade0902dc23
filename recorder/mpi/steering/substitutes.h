// What stands in for the program's objects while their use is put off.
#pragma once

#include <memory>

#include "recorder/mpi/api.h"

namespace rmacheck::recorder {

// A request that is complete already. rmacheck decides when the program may find that out.
MPI_Request NewCompleteRequest();

// A datatype that outlives the program's MPI_Type_free.
class KeptType {
 public:
  KeptType() = default;
  explicit KeptType(MPI_Datatype type);

  [[nodiscard]] MPI_Datatype get() const { return *type_; }

 private:
  std::shared_ptr<MPI_Datatype> type_;
};

// A copy of a buffer's data, in MPI's packed form.
struct Packed {
  Packed(const void* address, std::int64_t count, MPI_Datatype type);

  std::unique_ptr<char[]> bytes;
  int size = 0;
};

// Gives up on a count that needs MPI's large-count functions.
int SmallCount(std::int64_t count);

}  // namespace rmacheck::recorder
