#include "sim/core/finding.h"

#include <fmt/core.h>

namespace rmacheck::sim {

std::string CallInstance::who() const {
  return thread < 0 ? fmt::format("{} {}", noun(), process)
                    : fmt::format("{} {}.{}", noun(), process, thread);
}

std::string_view Name(Kind kind) {
  switch (kind) {
    case Kind::kRmaRace:
      return "rma-race";
    case Kind::kBufferRace:
      return "buffer-race";
    case Kind::kFileRace:
      return "file-race";
    case Kind::kDoubleFree:
      return "double-free";
    case Kind::kInvalidFree:
      return "invalid-free";
    case Kind::kUseAfterFree:
      return "use-after-free";
    case Kind::kLeak:
      return "leak";
    case Kind::kOutOfBounds:
      return "out-of-bounds";
    case Kind::kEpochMisuse:
      return "epoch-misuse";
    case Kind::kTypeMismatch:
      return "type-mismatch";
    case Kind::kDeadlock:
      return "deadlock";
    case Kind::kUninitialisedRead:
      return "uninitialised-read";
    case Kind::kCorruption:
      return "corruption";
    case Kind::kAssertion:
      return "assertion";
    case Kind::kArgumentMisuse:
      return "argument-misuse";
    case Kind::kCollectiveMismatch:
      return "collective-mismatch";
  }
  return {};
}

std::string_view Name(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

std::string_view Name(Certainty certainty) {
  if (certainty == Certainty::kConfirmed) return "confirmed";
  return certainty == Certainty::kObserved ? "observed" : "predicted";
}

std::string DescribeBytes(std::int64_t begin, std::int64_t end) {
  if (end - begin == 1) return fmt::format("byte {}", begin);
  return fmt::format("bytes {}..{}", begin, end - 1);
}

}  // namespace rmacheck::sim
