#include "cli/output_claim.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <iostream>

#include "cli/files.h"
#include "traces/trace.h"

namespace rmacheck {

Descriptor ClaimOutput(std::string& folder, bool chosen) {
  const std::string wanted = folder;
  for (int number = 2;; folder = wanted + '.' + std::to_string(number++)) {
    CreateFolder(folder);
    Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // Without locks, the trace's folder is still claimed while it is recorded.
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
      if (folder != wanted)
        std::cerr << "rmacheck: " + wanted + " is in use, so this run uses " + folder + '\n';
      return lock;
    }
    if (chosen) throw InputError(folder + ": another rmacheck is using it; choose another with -o");
  }
}

}  // namespace rmacheck
