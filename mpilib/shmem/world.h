// The library's state: that of each PE, and what they share.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mpilib/core/meetings.h"
#include "mpilib/ranks/ranks.h"
#include "recorder/shmem/arguments.h"

namespace rmacheck::mpilib::shmem {

using recorder::Argument;
using recorder::Routine;
using Bytes = std::string;

// A symmetric address, in terms that are the same on every PE.
struct Place {
  static constexpr std::int64_t kStatic = -1;

  std::int64_t block = kStatic;  // the number of an allocation
  std::int64_t offset = 0;

  auto operator<=>(const Place&) const = default;
};

struct Elements {
  // From the first one's address.
  [[nodiscard]] ByteRange Reach() const;
  [[nodiscard]] Bytes Read(Rank pe, std::int64_t address) const;
  // As many as `bytes` holds.
  void Write(Rank pe, std::int64_t address, std::string_view bytes) const;

  std::int64_t count = 0;
  std::int64_t size = 1;
  std::int64_t stride = 1;
};

struct Transfer {
  Op op = Op::kPut;
  Reduction reduction = Reduction::kNone;
  Handle type = kNullHandle;
  Place object;
  Elements remote;
  std::int64_t buffer = 0;
  Elements local;
  std::optional<Bytes> operand;  // once the buffer is the program's again
  Bytes comparand;
};

struct Team : Meetings {
  explicit Team(std::vector<std::int64_t> members)
      : Meetings(members.size()), pes(std::move(members)) {}

  const std::vector<std::int64_t> pes;  // in a constant step
};

// One PE's view of a team.
struct Membership {
  // These give -1 if there is no such member.
  [[nodiscard]] Rank PeOf(int a_member) const {
    return a_member >= 0 && a_member < std::ssize(team->pes)
               ? static_cast<Rank>(team->pes[a_member])
               : -1;
  }
  [[nodiscard]] int MemberOf(Rank pe) const {
    const std::vector<std::int64_t>& pes = team->pes;
    const std::int64_t step = pes.size() > 1 ? pes[1] - pes[0] : 1;
    const auto found = static_cast<int>((pe - pes[0]) / step);
    return pe >= 0 && PeOf(found) == pe ? found : -1;
  }

  std::shared_ptr<Team> team;
  int contexts = 0;  // that its configuration asks for
};

struct Pe {
  pid_t process = 0;  // once it has initialised
  bool finalized = false;
  int thread_level = 0;
  Word latest_handle = 0;
  std::size_t choices = 0;  // of one word among several
  std::map<Word, Membership> teams;
  std::map<Word, Word> teams_of_contexts;
  std::vector<ByteRange> blocks;                 // by number; empty once it is freed
  std::map<std::int64_t, std::int64_t> numbers;  // of the live blocks, by their beginnings
  std::pair<Rank, Place> latest_fetch{-1, {}};
};

// The operations that one context has in flight to one PE.
struct Route {
  Rank origin = 0;
  Word context = 0;
  Rank target = 0;

  auto operator<=>(const Route&) const = default;
};
struct InFlight {
  std::vector<Transfer> transfers;
  bool keeps_order = false;
};

struct Tickets {
  std::int64_t next = 0;
  std::int64_t served = 0;
};

struct World {
  const ShmemAbi& abi;
  Word default_context = 0;
  Word all = 0;         // SHMEM_TEAM_WORLD
  ByteRange image;      // of the executable
  ByteRange variables;  // the part of it that can be written
  std::vector<Pe> pes;
  std::map<Route, InFlight> in_flight;
  std::map<std::pair<std::array<int, 3>, Place>, std::shared_ptr<Team>> active_sets;
  std::map<Place, Tickets> locks;
};
// Null if the program has no OpenSHMEM library.
extern World* world;

struct Call : recorder::ShmemArguments {
  using ShmemArguments::ShmemArguments;

  [[nodiscard]] Word context() const {
    return Has(Argument::kContext) ? Get<Word>(Argument::kContext) : world->default_context;
  }
  // Null if it is invalid.
  [[nodiscard]] const Membership* FindTeam(Word handle) const {
    const auto found = self.teams.find(handle);
    return found != self.teams.end() ? &found->second : nullptr;
  }
  [[nodiscard]] Word team() const {
    return Has(Argument::kTeam) ? Get<Word>(Argument::kTeam) : world->all;
  }
  [[nodiscard]] Elements ElementsAt(Argument stride) const {
    return {count(), row.size, StrideOf(stride)};
  }
  void Give(std::int64_t result) const { invocation.result = static_cast<Word>(result); }

  Pe& self = world->pes[this_rank];
};

// Of an address of the calling PE's.
Place PlaceOf(std::int64_t address);
// Zero unless all those bytes around it are symmetric, and can be written if it `writes`.
std::int64_t AddressAt(Rank pe, Place place, ByteRange reach, bool writes);

// Lands what the calling PE has in flight on it.
void Quiet(Word context);
// Operations make progress without their origins, now and then.
void LandSomeOperations();
// Of all PEs, after a quiet.
void BarrierAll(Op op);

// By Routine.
void ServeOperation(Call& call);
void ServeOrdering(Call& call);
void ServeWait(Call& call);
void ServeLock(Call& call);
void ServeCollective(Call& call);
void ServeSplit(Call& call);
void ServeHeapCall(Call& call);
void ServePointer(Call& call);

}  // namespace rmacheck::mpilib::shmem
