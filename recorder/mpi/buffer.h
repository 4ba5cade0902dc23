// Datatypes, and the buffers that they describe.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "recorder/heap/known_blocks.h"
#include "recorder/mpi/api.h"
#include "traces/event.h"
#include "traces/layout/datatype.h"

namespace rmacheck::recorder {

// As the library reports it.
struct Layout {
  MPI_Count size = 0;
  MPI_Count lower_bound = 0;
  MPI_Count extent = 0;
  MPI_Count true_lower_bound = 0;
  MPI_Count true_extent = 0;

  static Layout Of(MPI_Datatype type);
  bool operator==(const Layout&) const = default;
};

struct Datatype {
  Layout layout;
  bool ascending = true;  // it lists its bytes in the order of their addresses
  bool same_size_in_external32 = true;
  // How it was made, for the library can hand it out again after the program has freed it.
  Event constructor;
  std::vector<std::shared_ptr<Datatype>> members;  // null for MPI_LB and MPI_UB
  bool freed = false;
  std::shared_ptr<const rmacheck::Datatype> type_map;  // built when first needed

  [[nodiscard]] bool IsContiguous(std::int64_t count) const {
    return ascending && layout.size == layout.true_extent &&
           (count == 1 || layout.extent == layout.size);
  }
};

struct Buffer {
  std::int64_t address = 0;
  std::int64_t count = 0;
  Handle type = kNullHandle;

  Word first = 0;  // the lowest byte that it selects
  std::int64_t bytes = 0;
  bool contiguous = false;
  bool may_span_blocks = false;

  [[nodiscard]] bool HoldsValue() const {
    return contiguous && bytes >= 1 && bytes <= kMaxValueBytes;
  }

  void SetAsOrigin(Event& event) const {
    event.address = address;
    event.count = count;
    event.type = type;
  }
  void SetAsResult(Event& event) const {
    event.result_address = address;
    event.result_count = count;
    event.result_type = type;
  }
};

// A hash of the first `bytes` of a message's buffer, if they are few and contiguous.
std::optional<std::int64_t> HashPayload(const KnownBlocks& blocks, const Buffer& buffer,
                                        std::int64_t bytes);

// A datatype may join separate heap blocks. Tells the trace of each that a buffer lies in.
// False if that is plainly one.
bool TouchSpannedBlocks(KnownBlocks& blocks, Datatype& type, const Buffer& buffer);

}  // namespace rmacheck::recorder
