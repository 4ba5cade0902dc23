// What a steered rank and rmacheck say to each other. Both are of one build and on one host, so
// nothing here is a stored format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "traces/binary/rank_writer.h"
#include "traces/event.h"

namespace rmacheck::steering {

enum class Kind : std::uint8_t {
  // From a rank.
  kHello,     // event.rank of event.count ranks, running the executable `text`
  kSite,      // event.site stands for `frames`
  kCall,      // it is about to make `event`, and takes orders until kGo
  kCreated,   // `event` has returned a new communicator, window or file
  kDone,      // it has carried out an order; `id` is any result
  kMayFail,   // it could return an error from `event`; `id` of the kGo says whether to
  kLost,      // it cannot be steered any further, for the reason `text`
  kFarewell,  // it is ending: see Farewell
  // To a rank.
  kIssue,        // make the one-sided operation `id`
  kLand,         // make it, and complete it at the target
  kFence,        // make one more fence before the one that it is in
  kFingerprint,  // hash the caller's stack and registers
  kHashMemory,   // hash its bytes from numbers[0] to numbers[1], or give 0
  kGo,           // take `arrivals`, and make the call with the outcome in `numbers`
};

// What an event does not say about its call.
enum class Manner : std::uint8_t {
  kPlain,
  kAny,     // it completes one of the requests `numbers`, in which a null handle keeps a place
  kSome,    // it completes some of them
  kAll,     // it completes all of them
  kCancel,  // of the receive whose request is event.object
  // Of a hello.
  kThreaded,       // other threads may call MPI at any time
  kSharesProcess,  // so its variables are in place only while it runs
};

// A message has been matched with the receive `id`.
struct Arrival {
  std::int64_t id = 0;
  std::int64_t source = 0;
  std::int64_t tag = 0;
};

struct Message {
  Kind kind = Kind::kGo;
  Manner manner = Manner::kPlain;
  Event event;
  std::int64_t id = 0;  // of a deferred operation or receive
  // Of a one-sided call: its first byte at the target and its end, from the displacement.
  std::vector<std::int64_t> numbers;
  std::vector<Arrival> arrivals;
  std::vector<RawFrame> frames;
  std::string text;
};

// It is sent from a signal handler, and so has a fixed size. It arrives as a Message with the
// ending as `id`, the signal or status as event.exit_code, and the frames.
struct Farewell {
  static constexpr int kMostFrames = 32;

  struct Frame {
    char module[512];  // empty for the executable
    std::uint64_t offset;
  };

  int ending;
  int number;
  int frame_count;
  Frame frames[kMostFrames];
};

// Zero if they cannot be read through `memory`, which is a process's /proc/PID/mem.
std::uint64_t HashOfBytes(int memory, std::int64_t begin, std::int64_t end);

// These block, and raise no signal. False or nothing once the other end has gone. A hello hands
// over the open file `memory`.
bool Send(int socket, const Message& message, int memory = -1);
bool Send(int socket, const Farewell& farewell);
std::optional<Message> Receive(int socket, int* memory = nullptr);

}  // namespace rmacheck::steering
