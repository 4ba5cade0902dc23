// One run of the real program, move by move. Between moves, every rank has gone as far as it can
// without one and waits before a call. So the moves decide all that can differ between runs, and
// the time that anything takes decides nothing. settling.cc has what needs no move, and moves.cc
// the rest.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "checker/search/dependence.h"
#include "checker/systems/program/channel.h"
#include "checker/systems/program/polls.h"
#include "checker/systems/program/shadow_machine.h"
#include "checker/systems/program/spin_loop_detector.h"
#include "checker/systems/program/transfers.h"

namespace rmacheck::steering {

using model::Move;

// A move that can be made now. Its `which` is the number of a call among those of its rank:
//   kGrant   of that call's lock, at the member `option`
//   kLand    of that atomic
//   kMatch   of that receive with a message from the member `option`
//   kPoll    that call finds `option`, as in Poll::Findings, or kNothing
//   kStep    that call lands its puts and gets, or looks at memory or a file
//   kReturn  the rank's operations land although no call completes them
// A kLand or kReturn is optional if nothing has enabled the operations.
struct Option {
  Move move;
  explore::Footprints footprints;
  Event call;  // that it comes of; only the rank, operation and site
  // How many rounds of a loop the rank has made in vain, if this move begins another such round.
  std::int64_t rounds = 0;
  std::int64_t round_length = 0;
  Grain grain;
  bool cancels = false;  // any move that leads to a message may have got in ahead of it
};

// What the search does not cover.
struct Remark {
  std::string what;
  std::optional<Spot> spot;
  bool fatal = false;
};

// All of its methods may throw Disconnected and Misuse.
class SteeredRun final : sim::Observer {
 public:
  // Hears of each call. Returns whether it is to block wherever MPI lets it (rule 18).
  using Listener = std::function<bool(const Event& call, std::int64_t number, std::uint64_t hash)>;

  SteeredRun(Channel& channel, Listener listener);

  void Start() { Settle(); }
  [[nodiscard]] std::vector<Option> ListOptions();
  // The moves to make when nothing else can be done: they land what no call has yet to complete.
  [[nodiscard]] std::vector<Option> ListLeftovers() const;
  // For a hang. Each call is given only by its rank, operation and site.
  [[nodiscard]] std::vector<Event> UnflushedUpdates() const;
  // The last two updates of each place that the rank has looked at in vain, oldest first.
  [[nodiscard]] std::vector<Event> UpdatesSeenBy(Rank rank) const;

  struct Result {
    explore::Footprints footprints;
    bool silent = false;  // its writes changed nothing, and count as reads
    // The earlier matches and polls that could have found something that came of this move.
    std::vector<std::size_t> reopened;
  };
  // Begins a step of `dependence`, and leaves it to the caller to end it. After one move without
  // it, it cannot be given again.
  Result Make(const Option& option, explore::Dependence* dependence);

  [[nodiscard]] Rank ranks() const { return channel_.ranks(); }
  [[nodiscard]] bool finished() const;
  // It grows whenever a rank does or learns something.
  [[nodiscard]] std::int64_t Progress() const;
  [[nodiscard]] const sim::State& state() const { return mirror_.state(); }
  [[nodiscard]] const Event& CallOf(Rank rank) const { return ranks_[rank].message.event; }
  [[nodiscard]] const std::vector<Remark>& remarks() const { return remarks_; }

 private:
  enum class Status : std::uint8_t {
    kRunning,
    kUndecided,  // in a poll, which the mirror has not been told of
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

  // A step that the rank will be known to come after, once a call completes this.
  struct Debt {
    std::size_t step = 0;
    std::optional<Transfer> transfer;
    Handle request = kNullHandle;
  };

  // How often a test has found nothing although something was there.
  struct Declines {
    int in_all = 0;
    int in_a_row = 0;  // with other work between them
  };

  // A collective that the rank was held in, although it needs nothing from the others there. The
  // rank could have overtaken the steps from `first` up to `end`.
  struct NeedlessWait {
    Event call;
    std::size_t first = 0;
    std::size_t end = 0;
  };

  struct Update {
    std::int64_t number = 0;  // among all
    Event call;
  };

  struct Actor {
    Status status = Status::kRunning;
    Message message;
    std::int64_t call = -1;
    bool unbuffered = false;
    bool prepared = false;  // nothing blocks the call in the mirror
    bool needs_step = false;
    std::int64_t awaited_atomics = 0;
    std::vector<std::int64_t> outcome;
    std::vector<Arrival> arrivals;
    std::map<std::int64_t, Receive> receives;  // unmatched, by the simulator's index
    std::map<sim::LockName, Lock> locks;
    std::set<Handle> atomic_files;
    std::map<std::uint64_t, Declines> declines;  // by signature
    bool could_cancel = false;                   // its MPI_Cancel has been ahead of the message
    std::vector<Debt> debts;
    std::size_t steps_heard_of = 0;  // at most: all before its latest call that may bring order
    bool has_looked = false;         // at memory, since then
    std::optional<NeedlessWait> needless_wait;
    Trail trail;
    std::uint64_t changes = 0;                         // of its memory
    std::map<ByteRange, std::vector<Update>> updates;  // the last two of each place in it
  };

  // A match or poll that has been made, and what it could find then.
  struct Question {
    std::size_t step = 0;
    std::optional<sim::Envelope> pattern;
    std::shared_ptr<const Message> poll;  // if there is no pattern
    std::set<std::int64_t> known;
  };

  // settling.cc
  void Settle();
  void TakeCall(Rank rank);
  void NoteCall(Rank rank, const Event& call);
  void Enter(Rank rank);
  bool MakeForcedChoices();
  void Decide(Rank rank, std::int64_t finding);
  void Prepare(Rank rank);
  [[nodiscard]] bool Glances(Rank rank);
  bool CanGo(Rank rank);
  void Release(Rank rank);
  void PayDebts(Rank rank);
  void NoteOrder(Rank rank);
  void CheckOvertaking(Rank rank, std::size_t step);
  // Returns whether it changed its target.
  bool Land(Rank origin, std::int64_t call);
  void Look(Rank rank, std::int64_t call, const std::vector<Stretch>& memory);
  [[nodiscard]] std::uint64_t ValueOf(const Stretch& memory) const;
  void ReopenQuestions();
  void RemarkOn(const Event& call, std::string what, bool fatal);
  [[nodiscard]] std::optional<std::size_t> CurrentStep() const;
  [[nodiscard]] sim::ContextId ContextOf(const Event& call) const;
  [[nodiscard]] sim::LockName LockNamedBy(const Event& call) const;

  void Began(const sim::Access& access, const sim::Past& past, const sim::Holds& holds) override;
  void Sent(const sim::Send& send) override;
  void Matched(const sim::Send& send, const sim::Receive& receive) override;

  // moves.cc
  [[nodiscard]] std::vector<sim::LockRequest> LockRequests(Rank rank) const;
  [[nodiscard]] std::vector<sim::Pairing> Pairings(Rank rank) const;
  [[nodiscard]] Lock LockOf(const sim::LockRequest& request) const;
  void ListGrants(Rank rank, std::vector<Option>& options);
  void ListMatches(Rank rank, std::vector<Option>& options);
  void ListPolls(Rank rank, std::vector<Option>& options);
  void ListStep(Rank rank, std::vector<Option>& options);
  void CountRounds(Option& option, std::int64_t call);
  void Grant(const Move& move);
  bool LandAtomic(const Move& move);
  void Match(const Move& move);
  void Answer(const Move& move);
  bool TakeStep(const Move& move);
  bool LandAll(const std::vector<const Transfer*>& transfers);
  void Follow(const sim::Clock& cause);
  void NoteMoved(Rank rank, std::int64_t call);
  void Ask(Question question);

  Channel& channel_;
  Listener listener_;
  std::vector<Actor> ranks_;
  std::vector<Question> questions_;
  explore::Dependence* dependence_ = nullptr;
  Mirror mirror_;
  Transfers transfers_;
  std::vector<std::size_t> reopened_;
  std::vector<Remark> remarks_;
  std::int64_t updates_ = 0;
};

// For a move that has changed nothing.
void Silence(explore::Footprints& footprints);

}  // namespace rmacheck::steering
