// What the search takes for granted in order to skip work. Each assumption starts at its most
// hopeful, is checked at every step, and is weakened when a step refutes it. Only a search in which
// none was refuted counts.
#pragma once

#include <cstdint>
#include <vector>

#include "models/interpreter/symmetry.h"
#include "models/program.h"

namespace rmacheck::model {

// The ways in which a variable is used. "Own" is by the actor that it belongs to, and "peer" by
// another thread of that rank.
namespace use {
inline constexpr std::uint32_t kOwnLoad = 1 << 0;
inline constexpr std::uint32_t kOwnStore = 1 << 1;
inline constexpr std::uint32_t kPeerLoad = 1 << 2;
inline constexpr std::uint32_t kPeerStore = 1 << 3;
inline constexpr std::uint32_t kOwnSource = 1 << 4;
inline constexpr std::uint32_t kOwnDestination = 1 << 5;
inline constexpr std::uint32_t kOtherRead = 1 << 6;  // by a get, or as a peer's buffer
inline constexpr std::uint32_t kOtherWrite = 1 << 7;
inline constexpr std::uint32_t kFetch = 1 << 8;
inline constexpr std::uint32_t kSeenByOthers = 1 << 9;  // its value, by another rank or at the end
inline constexpr std::uint32_t kPoll = 1 << 10;         // by a load in an `await`
inline constexpr std::uint32_t kRounding = 1 << 11;     // by an atomic whose result may be rounded
inline constexpr std::uint32_t kRacyRead = 1 << 12;
inline constexpr std::uint32_t kProperty = 1 << 13;  // by an `invariant` or a `whenever`
constexpr std::uint32_t Update(Reduction reduction) { return 1U << (16 + int(reduction)); }
}  // namespace use

// The epochs that a window is used with.
namespace epoch {
inline constexpr std::uint32_t kShared = 1 << 0;
inline constexpr std::uint32_t kExclusive = 1 << 1;
inline constexpr std::uint32_t kNoCheck = 1 << 2;
inline constexpr std::uint32_t kExposure = 1 << 3;
}  // namespace epoch

// Stands among the mutexes for `atomic`.
inline constexpr std::int64_t kAtomicGuard = std::int64_t{1} << 62;

enum class Tracking : std::uint8_t {
  kNone,       // no two of its accesses can race
  kWhileOpen,  // one actor uses it, so an access that has ended is of no further interest
  kFull,
};

struct Treatment {
  Tracking tracking = Tracking::kNone;
  bool written = false;
  bool commutes = true;  // the order of its atomics cannot be observed
  bool outlives_owner = false;
  bool polled = false;  // so the moment at which a put lands can be observed
  bool torn = false;    // and that of each store, and each element of a put
  bool in_property = false;

  bool operator==(const Treatment&) const = default;
};

struct Reductions {
  bool partial_order = true;
  bool symmetry = true;
  // Compare-and-swap or replace beside another operator is only a warning (A5), and costly to find.
  bool ignore_mixed_atomics = true;
  bool eager_atomics = false;  // only for a search that tries every order of its moves
};

class Assumptions {
 public:
  Assumptions(const Program& program, Reductions reductions);

  [[nodiscard]] const Treatment& of(int variable) const { return variables_[variable].treatment; }
  // `guards` has a bit for each mutex held.
  void NoteUse(int variable, std::uint32_t uses, std::int64_t guards = 0) {
    const Usage& usage = variables_[variable];
    if ((uses & ~usage.uses) != 0 || (usage.guards & ~guards) != 0) Widen(variable, uses, guards);
  }
  [[nodiscard]] bool HasUncheckedMix(int variable) const;

  [[nodiscard]] bool contended(int window) const {
    return (epochs_[window] & epoch::kExclusive) != 0;
  }
  [[nodiscard]] bool EpochsCanClash(int window) const;
  // Throws Restart.
  void NoteEpoch(int window, std::uint32_t kinds);

  // Of the call or step at a label: whether it is taken to meet no other in an order that matters,
  // and whether it is long, but has to land element by element. The notes throw Restart.
  [[nodiscard]] bool is_eager(Label call) const { return (calls_[call] & kRaces) == 0; }
  [[nodiscard]] bool lands_apart(Label call) const { return (calls_[call] & kApart) != 0; }
  [[noreturn]] void NoteRace(Label call) { Weaken(call, kRaces); }
  [[noreturn]] void NoteRival(Label call) { Weaken(call, kApart); }

  // Whether threads make calls whose order within their rank matters.
  [[nodiscard]] bool threads_synchronise() const { return threads_synchronise_; }
  void NoteThreadsSynchronise();

  // Whether what has been explored so far rests on something false.
  [[nodiscard]] bool refuted() const { return refuted_; }
  // Whether anything at all has been learned.
  [[nodiscard]] bool widened() const { return widened_; }
  void Renew() { refuted_ = widened_ = false; }
  void Merge(const Assumptions& other);

  Symmetry symmetry;

 private:
  struct Usage {
    std::uint32_t uses = 0;
    std::int64_t guards = -1;
    Treatment treatment;
  };

  enum : std::uint8_t { kRaces = 1, kApart = 2 };

  [[noreturn]] void Weaken(Label call, std::uint8_t fact);
  void Widen(int variable, std::uint32_t uses, std::int64_t guards);
  [[nodiscard]] Treatment TreatmentOf(int variable) const;

  const Program* program_;
  Reductions reductions_;
  bool asserts_no_store_ = false;
  std::vector<Usage> variables_;
  std::vector<std::uint32_t> epochs_;
  std::vector<std::uint8_t> calls_;
  bool threads_synchronise_ = false;
  bool refuted_ = false;
  bool widened_ = false;
};

}  // namespace rmacheck::model
