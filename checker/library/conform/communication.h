// Messages and collectives in a program. They move zeros, in the recorded sizes.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "checker/library/conform/arguments.h"
#include "checker/library/conform/builder.h"

namespace rmacheck::conform {

// Of a message in a program, where receives are plain ones or part of a sendrecv.
inline bool HasSend(const Event& message) { return message.op != Op::kRecv; }
inline bool HasReceive(const Event& message) {
  return IsAnyOf(message.op, {Op::kRecv, Op::kSendrecv});
}

// Gives calls their buffers. Those that block share them.
class Buffers {
 public:
  explicit Buffers(Builder& builder) : builder_(builder), shared_(builder.ranks()) {}

  // The counts of `call` are of basic types.
  void Place(Event& call);

 private:
  Builder& builder_;
  std::vector<std::array<ByteRange, 2>> shared_;  // by rank: to read, and to write
};

// A recorded collective whose types are the builder's, with basic ones in their place. Nothing if
// the player cannot make it.
std::optional<Event> WithBasicTypes(Event call, const Builder& builder);

// What `member` of so many `members` adds to the collective that `other` is part of.
Event CounterpartOf(const Event& other, std::int64_t member, std::int64_t members);

struct Operands {
  Argument communicator;
  std::function<Argument(std::int64_t address, std::int64_t size)> pointer;
};

// Of a message or collective on a communicator of these world ranks, but for its request.
Arguments ArgumentsOfCommunication(const Event& call, const Numbers& members,
                                   const Operands& operands);

}  // namespace rmacheck::conform
