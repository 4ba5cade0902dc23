// One state of a running model: its actors, their memory, and the simulator's state. A copy is a
// snapshot. Between moves, every actor has run as far as it can without one: all that a move does
// not decide comes out the same in any order, or is a race, which the monitor finds by its clocks.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "models/interpreter/assumptions.h"
#include "models/interpreter/monitor.h"
#include "models/interpreter/value.h"
#include "models/program.h"
#include "sim/core/executor.h"
#include "sim/rma/pending.h"

namespace rmacheck::model {

// An atomic on more elements than the first lands in two halves, until it is seen to meet another.
// Past the second, everything does.
inline constexpr std::int64_t kFewElements = 8;
inline constexpr std::int64_t kMostElementsApart = 12;

// Each thread has addresses of its own, from its number times this.
inline constexpr std::int64_t kAddressesOfAThread = std::int64_t{1} << 44;

// A run has used up its instructions, or its time, without coming to a move.
struct Overrun {
  std::string reason;
};

// What all the states of one search share. One thread uses it.
struct Context {
  Context(const Program& program, Assumptions assumptions, bool partial_order);

  // Counts instructions and bytes towards the next look at the clock. Throws Overrun.
  void Work(std::int64_t amount) {
    if ((work_before_reading -= amount) < 0) ReadClock();
  }
  void ReadClock();

  struct Spin {
    std::int64_t move = -1;
    std::int64_t rounds = 0;
    std::uint64_t registers = 0;
    std::uint64_t memory = 0;
  };

  const Program& program;
  Assumptions assumptions;
  bool partial_order;
  // Calls that MPI may or may not buffer wait, unless a move lets them go.
  bool thorough = false;
  // Fairness depends on the states in which others cannot go on, so a release is a move.
  bool fair = false;
  std::function<bool()> out_of_time;
  Journal* journal = nullptr;

  std::vector<char> reached;         // by instruction
  bool relied_on_buffering = false;  // so a thorough search may find a deadlock
  std::set<SiteId> landed_at_once;   // long atomics that another could have come in the middle of

  std::int64_t moves = 0;
  std::int64_t calls = 0;
  std::int64_t instructions = 0;
  std::int64_t work_before_reading = 0;
  std::int64_t last_instruction = 0;  // that the current move may take
  std::vector<Spin> spins;            // by actor
  std::uint64_t progress = 0;         // a bit for each actor that has come round a loop without end
  std::vector<Value> trial_registers;
  std::vector<sim::Choice> choices;
};

// What one actor's call is given, or works on: elements in one block, perhaps with gaps.
struct Span {
  Pointer start = {-1};
  Scalar scalar = Scalar::kByte;
  std::int64_t size = 0;                                 // in bytes, without the gaps
  std::shared_ptr<const std::vector<ByteRange>> pieces;  // from `start`, if there are gaps

  [[nodiscard]] bool exists() const { return start.arena >= 0; }
  [[nodiscard]] std::int64_t count() const { return size / SizeOf(scalar); }
  [[nodiscard]] Span Element(std::int64_t index) const;
  [[nodiscard]] Span Elements(std::int64_t first, std::int64_t end) const;
  [[nodiscard]] bool Overlaps(const Span& other) const;

  // Calls visit(range in the block, position of its first byte in the data).
  template <typename Visit>
  void ForEachPiece(const Visit& visit) const {
    if (!pieces) return visit(ByteRange{start.offset, start.offset + size}, 0);
    std::int64_t position = 0;
    for (const ByteRange& piece : *pieces) {
      visit(ByteRange{start.offset + piece.begin, start.offset + piece.end}, position);
      position += piece.end - piece.begin;
    }
  }
};

enum class Outcome : std::uint8_t {
  kRunning,
  kFinished,
  kStopped,  // by a fault after which the run has no meaning
};

enum class Status : std::uint8_t { kIdle, kRunning, kAtStep, kYielded, kInCall, kJoining, kPruned };

struct Block {
  enum class State : std::uint8_t { kAbsent, kLive, kFreed, kRecyclable };

  SharedBytes contents;
  std::int64_t address = 0;
  std::int32_t size = 0;
  std::int32_t variable = 0;
  std::int16_t window = -1;  // that it is or was in
  bool attached = false;
  State state = State::kAbsent;
};

struct Actor {
  Label pc = 0;
  Status status = Status::kIdle;
  bool stepping = false;  // the move being made lets its next instruction run
  int atomic_depth = 0;
  Precedence latest;  // of its fences and its puts

  std::int64_t mutexes = 0;     // those held that have a bit
  std::int64_t serial = 0;      // of its latest pending operation
  std::int64_t blocked_by = 0;  // the id of an atomic that its call has to complete
  std::int64_t next_handle = 0;
  std::int64_t next_address = 0;
  std::size_t collect_at = 0;
  int request = 0;  // that its call waits for
  Event call;
  std::vector<Value> registers;
  std::vector<Handle> requests;  // by the model's number, less 1
  Few<Handle, 3> types;          // that its call is using
  std::vector<Block> blocks;
};

// An operation whose data has yet to move.
struct Pending : sim::PendingOperation {
  const CallSite* call = nullptr;
  std::int64_t id = 0;
  std::int64_t serial = 0;  // within its actor

  Label label = 0;
  int request = 0;
  bool receives = false;
  bool begun = false;

  Span target;
  Span destination;
  SharedBytes data;
  SharedBytes comparand;
  // A message's destination, what a receive matched, or a collective's root and number.
  Value peer;
  std::int64_t tag = 0;

  int parts = 1;  // that land by themselves, such as the elements of an atomic
  Precedence follows;

  [[nodiscard]] std::int64_t FirstOf(int part) const { return part * target.count() / parts; }
  [[nodiscard]] Span Part(int part) const;
  [[nodiscard]] bool Overlaps(const Pending& other) const { return target.Overlaps(other.target); }
  [[nodiscard]] bool ComesFrom(const sim::CallInstance& place) const {
    return access.place.SameCall(place);
  }
};

// An atomic that has landed without a move, or such an access to a global. It is kept until a move
// has followed it.
struct EagerAtomic {
  Label label = 0;
  sim::Stamp issued;
  Span target;
  Value old;
  bool has_changed = false;
  sim::Clock past;  // if it has
};

struct History;

// Whether the network, a fence or a signal delivers the second after the first.
inline bool FollowsOnWire(const Program& program, const sim::Access& first,
                          const sim::Access& second, Precedence follows) {
  return program.OrdersSomeWrites() && first.kind.role == sim::Role::kTarget &&
         second.kind.role == sim::Role::kTarget && first.kind.writes && second.kind.writes &&
         first.place.rank == second.place.rank && first.kind.target == second.kind.target &&
         first.place.index < second.place.index &&
         ((program.orders_writes && first.kind.object == second.kind.object) ||
          first.start <= follows.fence || first.start == follows.put);
}

// The moment that decides which writes follow this access. Nothing if no moment does.
inline sim::Stamp PlaceAmongFences(const Program& program, const sim::Access& access) {
  return program.has_fences && access.kind.role == sim::Role::kTarget && access.kind.writes
             ? sim::Stamp{access.place.rank, access.start}
             : sim::Stamp();
}

// The parts that ranks have given to one collective call.
struct CollectiveData {
  sim::ContextId context = 0;
  std::int64_t number = 0;
  Reduction reduction = Reduction::kNone;
  Scalar scalar = Scalar::kByte;
  std::vector<SharedBytes> parts;
  std::size_t finished = 0;
};

struct ModelState {
  explicit ModelState(Context& shared)
      : context(&shared), machine(shared.program.info), actors(shared.program.info.actors() + 1) {}

  void Stop() { outcome = Outcome::kStopped; }
  [[nodiscard]] const Program& program() const { return context->program; }
  [[nodiscard]] const Assumptions& assumptions() const { return context->assumptions; }
  [[nodiscard]] const sim::State& state() const { return machine.state(); }
  [[nodiscard]] Rank director() const { return static_cast<Rank>(actors.size() - 1); }
  [[nodiscard]] bool in_bodies() const { return stage == Stage::kBodies; }
  [[nodiscard]] bool IsActive(Rank actor) const { return actors[actor].status != Status::kIdle; }
  [[nodiscard]] const sim::Clock& ClockOf(Rank actor) const { return state().ranks[actor].clock; }
  [[nodiscard]] Rank ProcessOf(Rank actor) const {
    return actor == director() ? 0 : assumptions().symmetry.RoleOf(actor).process;
  }

  Context* context;
  sim::Executor machine;
  std::vector<Actor> actors;  // as the machine numbers them, and then the director
  std::vector<Pending> pending;
  std::vector<CollectiveData> collectives;
  std::vector<EagerAtomic> eager_atomics;
  std::shared_ptr<const History> history;
  std::uint64_t owed = 0;  // a bit for each claim whose cause has held, and not its effect since
  std::int64_t next_id = 1;
  Stage stage = Stage::kGlobals;
  Outcome outcome = Outcome::kRunning;
  bool crashed = false;
  bool pruned = false;  // an `assume` has failed, so no later waiting is the model's fault
};

}  // namespace rmacheck::model
