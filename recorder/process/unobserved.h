// Keeps the recorder's own work from being seen, by the recorder or by the program.
#pragma once

#include <cerrno>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// errno, without a call into libc each time.
inline int& Errno() {
  if (this_thread.errno_variable == nullptr) [[unlikely]]
    this_thread.errno_variable = &errno;
  return *this_thread.errno_variable;
}

// While it lives, this thread's heap calls are not watched. It restores errno.
class Unobserved {
 public:
  Unobserved() { this_thread.busy = true; }
  ~Unobserved() {
    this_thread.busy = was_busy_;
    Errno() = errno_;
  }
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;

 private:
  const bool was_busy_ = this_thread.busy;
  const int errno_ = Errno();
};

}  // namespace rmacheck::recorder
