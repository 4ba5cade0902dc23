// What one reading of a deep trace tells of the library's events, without any order between ranks.
#pragma once

#include <string>
#include <vector>

#include "sim/core/finding.h"
#include "traces/trace.h"

namespace rmacheck::library {

// A call of the program's that has events of the library's inside it.
struct OuterCall {
  std::string name;
  sim::CallInstance place;

  [[nodiscard]] sim::Location Context() const {
    return {place, "is the call that this happens inside", name};
  }
};

// Blocks that one stack has allocated in the calls from one site, and that nobody has freed.
struct Retention {
  Event entry;
  Event census;
};

struct FileWrite {
  sim::CallInstance place;  // its index counts only its rank's writes
  OuterCall outer;
  std::string path;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool locked = false;
};

struct Outline {
  std::int64_t events = 0;  // of the library's, without the censuses
  bool has_nonblocking_access = false;
  std::vector<Retention> retentions;
  // The writes of each collective call that has any.
  std::vector<std::vector<FileWrite>> collective_writes;
};

Outline OutlineLibrary(const Trace& trace);

}  // namespace rmacheck::library
