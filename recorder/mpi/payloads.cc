#include "recorder/mpi/payloads.h"

namespace rmacheck::recorder {

void AddSentPayload(const KnownBlocks& blocks, const Buffer& buffer, Event& event) {
  if (const auto hash = HashPayload(blocks, buffer, buffer.bytes)) {
    event.value = *hash;
    event.flags |= flag::kHasValue;
  }
}

void AddMatch(const MPI_Status& status, Event& event) {
  event.matched_source = status.MPI_SOURCE;
  event.matched_tag = status.MPI_TAG;
  event.flags |= flag::kHasMatch;
}

void AddReceived(const KnownBlocks& blocks, const Buffer& buffer, bool wildcard,
                 const MPI_Status& status, Event& event) {
  // A receive from MPI_PROC_NULL need not be given a meaningful status.
  MPI_Count bytes = 0;
  if (buffer.bytes > 0) PMPI(Get_elements_x)(&status, MPI_BYTE, &bytes);
  event.size = std::clamp<std::int64_t>(bytes, 0, std::max<std::int64_t>(buffer.bytes, 0));
  event.flags |= flag::kHasSize;
  if (!wildcard) return;
  AddMatch(status, event);
  if (!event.Has(flag::kStatusIgnored)) return;
  if (const auto hash = HashPayload(blocks, buffer, event.size)) {
    event.fetched = *hash;
    event.flags |= flag::kHasFetched;
  }
}

}  // namespace rmacheck::recorder
