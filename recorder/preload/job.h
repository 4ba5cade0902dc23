// Which job this process is of, and the notes that it leaves for rmacheck.
#pragma once

namespace rmacheck::recorder {

// To be called early, as programs change their environment. False if nothing is to be recorded.
bool ReadJobSettings();

// An MPI program has been reached by the recorder, so its launcher has not dropped it.
void WithdrawLaunchNote();

// If this process is a launcher, it gives what it starts a stamp of their own.
void StampIfLauncher();

}  // namespace rmacheck::recorder
