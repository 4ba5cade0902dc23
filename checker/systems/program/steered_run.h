// One run of the real program, move by move. Between moves, every rank has gone as far as it can
// without one and waits before a call. So the moves decide all that can differ between runs, and
// the time that anything takes decides nothing. settling.cc has what needs no move, and moves.cc
// the rest.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "checker/systems/program/memory_watch.h"
#include "checker/systems/program/step_order.h"
namespace rmacheck::steering {

// All of its methods may throw Disconnected and Misuse.
class SteeredRun final : sim::Observer {
 public:
  // Hears of each call. Returns whether it is to block wherever MPI lets it (rule 18).
  using Listener = std::function<bool(const Event& call, std::int64_t number, std::uint64_t hash)>;

  // Hears of each call that may fail. Returns whether it is to.
  using FaultInjector = std::function<bool(const Event& call)>;

  SteeredRun(Channel& channel, Listener listener, FaultInjector fails);

  void Start() { Settle(); }
  [[nodiscard]] std::vector<Option> ListOptions();
  // The moves to make when nothing else can be done: they land what no call has yet to complete.
  [[nodiscard]] std::vector<Option> ListLeftovers() const;
  // For a hang. Each call is given only by its rank, operation and site.
  [[nodiscard]] std::vector<Event> UnflushedUpdates() const;
  // The last two updates of each place that the rank has looked at in vain, oldest first.
  [[nodiscard]] std::vector<Event> UpdatesSeenBy(Rank rank) const {
    return memory_.UpdatesSeenBy(rank, ranks_[rank].call);
  }

  struct Result {
    sim::Footprints footprints;
    bool silent = false;  // its writes changed nothing, and count as reads
    // The earlier matches and polls that could have found something that came of this move.
    std::vector<std::size_t> reopened;
    // The tests for a file that a rank which left a collective early would have given the other
    // answer. No rank can be let out early, so a run has to give that answer instead.
    std::vector<std::size_t> overtaken_tests;
  };
  // Begins a step of `dependence`, and leaves it to the caller to end it. After one move without
  // it, it cannot be given again.
  Result Make(const Option& option, search::Dependence* dependence);

  [[nodiscard]] Rank ranks() const { return channel_.ranks(); }
  [[nodiscard]] bool finished() const;
  // It grows whenever a rank does or learns something.
  [[nodiscard]] std::int64_t Progress() const { return memory_.Progress(); }
  [[nodiscard]] const sim::State& state() const { return shadow_.state(); }
  [[nodiscard]] const Event& CallOf(Rank rank) const { return ranks_[rank].message.event; }
  [[nodiscard]] const std::vector<Remark>& remarks() const { return remarks_.all; }

 private:
  enum class Status : std::uint8_t {
    kRunning,
    kUndecided,  // in a poll, which the shadow has not been told of
    kEntered,
    kFinished,
  };

  struct Receive {
    std::int64_t id = 0;
    std::int64_t call = 0;
    Handle request = kNullHandle;
    SiteId site = 0;
  };

  struct Lock {
    std::int64_t call = 0;
    SiteId site = 0;
    sim::Clock asked;
  };

  // How often a test has found nothing although something was there.
  struct Declines {
    int in_all = 0;
    int in_a_row = 0;  // with other work between them
  };

  struct Actor {
    Status status = Status::kRunning;
    Message message;
    std::int64_t call = -1;
    bool unbuffered = false;
    bool prepared = false;  // nothing blocks the call in the shadow
    bool needs_step = false;
    std::int64_t awaited_atomics = 0;
    std::vector<std::int64_t> outcome;
    std::vector<Arrival> arrivals;
    std::map<std::int64_t, Receive> receives;  // unmatched, by the simulator's index
    std::map<sim::LockName, Lock> locks;
    std::set<Handle> atomic_files;
    std::map<std::uint64_t, Declines> declines;  // by signature
    bool could_cancel = false;                   // its MPI_Cancel has been ahead of the message
    std::int64_t name_steps = 0;
    std::int64_t seen_name_changes = 0;  // at its latest test for a file
  };

  // settling.cc
  void Settle();
  void TakeCall(Rank rank);
  void NoteCall(Rank rank, const Event& call);
  void Enter(Rank rank);
  bool MakeForcedChoices();
  void Decide(Rank rank, std::int64_t finding);
  void Prepare(Rank rank);
  bool CanGo(Rank rank);
  void Release(Rank rank);
  // Returns whether it changed its target.
  bool Land(Rank origin, std::int64_t call);
  void Look(Rank rank, std::int64_t call, const std::vector<MemoryRange>& memory);
  // Whether it tests for a file, or may change what such a test finds.
  [[nodiscard]] bool UsesFileName(const Event& call) const;
  [[nodiscard]] sim::ContextId ContextOf(const Event& call) const;
  [[nodiscard]] sim::LockName LockNamedBy(const Event& call) const;

  void Began(const sim::Access& access, const sim::StartClocks& past,
             const sim::Holds& holds) override;
  void Sent(const sim::Send& send) override { order_.Sent(send); }
  void Matched(const sim::Send& send, const sim::Receive& receive) override;

  // moves.cc
  [[nodiscard]] std::vector<sim::Choice> Grants(Rank rank) const;
  [[nodiscard]] std::vector<sim::Choice> Matches(Rank rank) const;
  [[nodiscard]] Lock LockOf(const sim::Choice& grant) const;
  [[nodiscard]] Move MoveOf(const sim::Choice& choice) const;
  void ListGrants(Rank rank, std::vector<Option>& options);
  void ListMatches(Rank rank, std::vector<Option>& options);
  void ListPolls(Rank rank, std::vector<Option>& options);
  void ListStep(Rank rank, std::vector<Option>& options);
  [[nodiscard]] Option StepOnName(Rank rank) const;
  void CountRounds(Option& option, std::int64_t call);
  void Grant(const Move& move);
  bool LandAtomic(const Move& move);
  void Match(const Move& move);
  void Answer(const Move& move);
  bool TakeStep(const Move& move);
  bool LandAll(const std::vector<const Transfer*>& transfers);

  Channel& channel_;
  Listener listener_;
  FaultInjector fails_;
  std::vector<Actor> ranks_;
  Remarks remarks_;
  ShadowMachine shadow_;
  Transfers transfers_;
  StepOrder order_;
  MemoryWatch memory_;
  std::int64_t name_changes_ = 0;
};

// For a move that has changed nothing.
void Silence(sim::Footprints& footprints);

}  // namespace rmacheck::steering
