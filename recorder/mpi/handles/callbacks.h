// The program's own functions, run by MPI in the middle of a call.
#pragma once

#include "recorder/mpi/table.h"
#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// While it lives, this thread's calls are the program's again and not MPI's.
class CallbackScope {
 public:
  explicit CallbackScope(bool error_handler);
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

 private:
  const int depth_ = this_thread.depth;
  Call* const call_ = this_thread.call;
};

// Replaces each callback among the arguments with one that runs it in a CallbackScope. False if the
// program has more different callbacks than there are replacements.
bool WrapCallbacks(const Row& row, Invocation& invocation);

// Open MPI registers Fortran callbacks behind the recorder's back. But it never calls its Fortran
// bindings itself, so a call that comes from them is the program's.
bool IsInFortranBindings(Word address);

}  // namespace rmacheck::recorder
