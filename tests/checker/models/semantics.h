// The steps that a sample can take. An access is open from its start to its completion, and a race
// is two conflicting ones open at once.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/checker/models/sample.h"

namespace rmacheck::sample {

using Small = std::int8_t;

// These hold nothing but bytes, so that their bytes can be compared.
struct Transfer {
  Small actor = 0;
  Small origin = 0;
  Small target = 0;
  Cell cell = kNoCell;
  Operator op = Operator::kNone;
  Small value = 0;
  Small comparand = 0;
  Small buffer = -1;    // a cell of the origin
  Small fence = 0;      // how many fences its origin had left
  Small flushers = 0;   // a bit for each actor whose flush covers it
  bool writes = false;  // the target
  bool fetches = false;
  bool by_request = false;
  bool enabled = false;  // by a flush or an unlock; until then it need not land
  bool begun = false;
  bool landed = false;
  bool done_at_origin = false;
  bool done_at_target = false;
};

// A send, a receive or a request for a transfer.
struct Errand {
  enum class Kind : std::uint8_t { kNone, kSend, kSynchronousSend, kReceive, kTransfer };

  Kind kind = Kind::kNone;
  bool matched = false;
  Small source = 0;
};

// A send or a receive that has not been matched.
struct Envelope {
  bool sends = false;
  Small rank = 0;
  Small peer = 0;  // -1 is any
  Small tag = 0;
  Small value = 0;
  Small actor = -1;  // whose errand it is, if that still lasts
  bool by_request = false;
};

struct Actor {
  enum class Status : std::uint8_t { kIdle, kReady, kInCall, kJoining, kPruned };

  Status status = Status::kIdle;
  Small pc = 0;
  Small r = 0;
  Small k = -1;
  Small p = 0;
  std::array<Errand, 2> errands;  // of its blocking call, and of its request
};

enum class Mode : std::uint8_t { kNone, kShared, kExclusive };
enum class Life : std::uint8_t { kAbsent, kLive, kFreed };

struct Process {
  std::array<Small, kCells + kMostThreads> cells{};  // and the threads' buffers
  std::array<Mode, kMostRanks> asked{};
  std::array<bool, kMostRanks> granted{};
  Life box = Life::kAbsent;
  Life heap = Life::kAbsent;
  Small fences = 0;       // that it has left
  Small collectives = 0;  // that it has entered
};

struct State {
  std::array<Process, kMostRanks> processes;
  std::array<Actor, kMostRanks + kMostThreads> actors;  // the ranks, and then the threads
  std::array<Small, 8> broadcasts{};                    // by the collective's number
  std::vector<Transfer> transfers;                      // by origin, and then in order of issue
  std::vector<Envelope> envelopes;                      // likewise

  [[nodiscard]] std::string Bytes() const;
};

struct Successor {
  State state;
  bool optional = false;  // MPI may allow it, but need not
  const char* fault = nullptr;
  int task = 0;  // what fairness is owed to: an actor, a grant, a transfer or a receiver
  int successful_test = -1;  // by its actor and place
  int body = -1;             // if an actor has come to its end: its body, and where in that
  Small end = 0;
  Small result = 0;
};

State InitialState(const Sample& sample);
std::vector<Successor> Successors(const Sample& sample, const State& state);
bool Holds(const Statement& statement, const Actor& actor, int rank);

}  // namespace rmacheck::sample
