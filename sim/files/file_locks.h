// The locks of fcntl, lockf and flock (rule 41). As with a window's, they keep accesses apart, and
// the order in which they were granted counts only where a value or another order proves it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/core/access.h"
#include "sim/order/clock.h"

namespace rmacheck::sim {

struct Step;

struct FileLock {
  LockName name;  // the file, and whether it is flock's
  ByteRange bytes;
  LockMode mode = LockMode::kNone;
  std::int64_t owner = 0;  // a descriptor, or kAny for the process
  Stamp taken;
};

struct FileLocks {
  struct Released {
    FileLock lock;
    Clock clock;
  };
  struct Written {
    std::int64_t end = 0;
    std::shared_ptr<const Released> under;
  };
  struct OfProcess {
    std::vector<FileLock> held;
    std::vector<std::pair<Space, ByteRange>> written;  // under the exclusive ones
  };

  std::map<Rank, OfProcess> by_process;
  std::map<LockName, std::map<Rank, std::shared_ptr<const Released>>> latest;
  std::map<std::pair<Space, std::int64_t>, Written> written;  // by file and first byte
};

// Op::kLockFile and Op::kUnlockFile.
void ChangeFileLock(Step& step, Space file);
// The current call closes a descriptor of the file.
void DropFileLocks(Step& step, Space file);
// The current call is about to access these bytes.
void AccessUnderFileLocks(Step& step, Space file, ByteRange bytes, bool writes);

}  // namespace rmacheck::sim
