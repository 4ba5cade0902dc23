// Picks one thread's events out of its rank's, where the threads take turns.
#pragma once

#include <cstdint>
#include <memory>

#include "traces/trace.h"

namespace rmacheck::binary {

// `number` is as in an Op::kThread event, and `actor` becomes the rank of the events.
std::unique_ptr<EventReader> ReadThread(std::unique_ptr<EventReader> rank, std::int32_t number,
                                        Rank actor);

}  // namespace rmacheck::binary
