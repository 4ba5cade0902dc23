// What the simulator is told in place of a steered rank's call. A stand-in blocks and orders as the
// call does, and has no buffers: those are checked in the run's trace.
#pragma once

#include <deque>
#include <optional>

#include "recorder/protocol/message.h"

namespace rmacheck::steering {

// The communicator, or the file, on which the call is collective. All of these are made barriers,
// as a rank that went ahead into the library could not be reached there.
std::optional<Handle> CollectiveOn(const Event& call);
// Equal for the calls that match as one collective.
std::uint64_t KindOfCollective(const Event& call, bool between_groups);

// For a call whose outcome is not chosen. The rank is held until the last one can end.
std::deque<Event> StandInsFor(const Message& call);
// For an object that a call has returned. It does not block.
Event StandInForCreation(const Event& created);
// Once for each rank, before all else.
Event StandInForInit(Rank rank);

// Whether its rank waits for the order to carry it out. OpenSHMEM's waits and locks are among
// those.
bool IsTransfer(const Message& call);

}  // namespace rmacheck::steering
