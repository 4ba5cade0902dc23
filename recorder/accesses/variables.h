// Compares buffers and windows with the stack or static variables that they begin in. The trace
// hears only of the variables that they do not fit.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "recorder/process/event_log.h"
#include "recorder/process/modules.h"
#include "traces/layout/datatype.h"
#include "traces/symbols/variable.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class Variables {
 public:
  struct Use {
    const Event& call;
    const char* name;
    Origin origin;
    const ByteSet& bytes;
    const rmacheck::Datatype* type = nullptr;  // null if any will do
  };

  explicit Variables(EventLog& log) : log_(log) {}

  void Check(const Use& use);

 private:
  struct Known {
    FoundVariable variable;
    VariableQuery query;
    std::string module;
    bool has_overrun = false;
    bool is_judged = false;  // its type has been reported, or may be anything
    std::tuple<const void*, Word, std::int64_t>
        fitted;  // the latest type, offset and size that did
  };

  Known Find(const Use& use) const;
  static FoundVariable Ask(Known& known);
  void CheckType(const Use& use, Known& known);
  void Write(const Use& use, const Known& known, Handle type = kNullHandle,
             Handle given_as = kNullHandle);

  EventLog& log_;
  // By site and frame, which together fix the stack's layout, and then by their ends.
  std::map<std::tuple<SiteId, Word, Word>, Known> known_;
  bool has_told_of_gap_ = false;
};

}  // namespace rmacheck::recorder
