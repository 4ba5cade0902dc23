// What a search and its workers say to each other. A request is the search's loops and some trials.
// The reply is the worker's loops and a TrialResult for each.
#pragma once

#include "checker/result.h"
#include "checker/systems/program/drivers/codec.h"

namespace rmacheck::steering {

struct TrialResult {
  enum class Kind : std::uint8_t {
    kRoutine,  // it showed nothing that this worker had not told of
    kProbed,   // it taught something of a loop, and has to be run again
    kNews,     // so it has to be run again outside the worker, for the report
    kFaulty,   // likewise, and it rules out a clean verdict
  };

  Kind kind = Kind::kRoutine;
  Course course;
  Coverage coverage;
  std::int64_t states = 0;
  std::vector<std::uint64_t> news;  // a hash of each piece, which is the same in all workers
};

void Write(const TrialResult& result, binary::ByteWriter& out);
TrialResult ReadResult(binary::ByteReader& in);

// These block. False or nothing once the other end has gone.
bool SendBytes(int socket, std::string_view bytes);
std::optional<std::string> ReceiveBytes(int socket);

}  // namespace rmacheck::steering
