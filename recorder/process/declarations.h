// Turns the calls of rmacheck.h into events.
#pragma once

#include <atomic>
#include <cstdint>

#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Between rmacheck_expect_errors and rmacheck_check_errors.
inline constinit std::atomic<bool> errors_are_expected = false;
inline std::int64_t ExpectedErrorFlag() {
  return errors_are_expected.load(std::memory_order_relaxed) ? flag::kErrorExpected : 0;
}

void OnDeclared(instrument::Declaration what, Word first, Word second, Origin origin);
// Those made before MPI_Init. The Recording must have started.
void WriteEarlyDeclarations();

}  // namespace rmacheck::recorder
