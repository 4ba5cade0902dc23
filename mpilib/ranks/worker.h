// Lets a search run the program again and again in this process.
#pragma once

#include "mpilib/preload/interface.h"
#include "mpilib/ranks/modules.h"

namespace rmacheck::mpilib {

// Takes its orders from the socket until that is closed.
void ServeAsWorker(const Program& program, const Modules& modules, int socket);

// Tells the search why the program cannot have workers.
[[noreturn]] void RefuseToServe(int socket, std::string_view reason);

}  // namespace rmacheck::mpilib
