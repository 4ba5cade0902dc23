// The calls into libc by which an MPI library reaches files and gives up.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// Makes a call that is not the program's.
Word MakeForLibrary(const FileCall& call, const Forwarded& real, Origin origin);

}  // namespace rmacheck::recorder
