// What the library says of a call that failed.
#pragma once

#include "traces/event.h"

namespace rmacheck::recorder {

int ErrorClassOf(int code);

// Adds the library's words for `code` to the event, and flag::kRejected if they blame an argument.
void AddError(int code, Event& event);

}  // namespace rmacheck::recorder
