// Where every interposed OpenSHMEM call arrives.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

void InterceptShmem(ShmemInvocation& invocation);

}  // namespace rmacheck::recorder
