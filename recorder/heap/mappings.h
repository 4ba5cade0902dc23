// The program's own mmap and munmap. They are not interposed: UCX and Open MPI patch the first
// definition of each, which has to be libc's, or they miss unmapped memory that they have
// registered.
#pragma once

namespace rmacheck::recorder {

// Redirects those calls of the modules that are loaded now, other than libraries.
void WatchMappings();

}  // namespace rmacheck::recorder
