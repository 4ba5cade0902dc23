#include "checker/systems/program/run_controller.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "checker/deadline.h"

namespace rmacheck::steering {
namespace {

// A loop is taken to wait after this many rounds in vain: more than the usual 1,000 or 1,024 tries.
constexpr std::int64_t kRoundsOfWaiting = 1100;
// Or, since it may sleep in each, after a few rounds and this long. It gets longer if it counts.
constexpr std::int64_t kFewRounds = 3;
constexpr double kSecondsOfWaiting = 1;
constexpr double kSecondsOfCounting = 20;
// When only such loops are left, they get this long to give up.
constexpr double kSecondsToDeadlock = 3;
constexpr double kSecondsToDespair = 15;
constexpr std::int64_t kMostRevisions = 3;
constexpr std::int64_t kMostFreeRounds = 10'000;
// A poll that comes late has more to find, so it lets this many younger moves go first.
constexpr std::int64_t kPatienceOfPolls = 64;
// An atomic that nothing has enabled lands last, so that a program which counts on it is seen to
// hang. But a loop that works in each round never lets it be last.
constexpr std::int64_t kPatienceOfUnflushed = 10'000;

bool IsOptional(const Option& option) { return option.move.optional; }

// Tells whether a rank's stack and registers are the same in each round.
class Steadiness {
 public:
  void Sample(Channel& channel, Rank rank) {
    const std::int64_t print = channel.Order(rank, {.kind = Kind::kFingerprint});
    same_ = print == latest_ ? same_ + 1 : 0;
    latest_ = print;
  }
  [[nodiscard]] bool steady() const { return same_ > 0; }

 private:
  std::int64_t latest_ = 0;
  std::int64_t same_ = 0;
};

class RunController {
 public:
  RunController(Channel& channel, Driver& driver, Loops* loops)
      : channel_(channel),
        driver_(driver),
        loops_(loops),
        run_(
            channel,
            [this](const Event& call, std::int64_t number, std::uint64_t hash) {
              return !dismissed_ && driver_.Hear(call, number, hash);
            },
            [this](const Event& call) { return Fails(call); }) {
    outcome_.fallible.resize(channel.ranks());
  }

  RunOutcome ControlRun() && {
    try {
      run_.Start();
      while (!run_.finished() && Advance()) {
      }
      Dismiss();
      if (const std::optional<Event> call = driver_.Departure(run_); call && run_.finished()) {
        outcome_.remarks.push_back({"the witness's schedule, which the program left at " +
                                        ProgramName(call->op, call->form),
                                    channel_.Locate(*call), true});
      }
    } catch (const Disconnected&) {
      outcome_.end = RunOutcome::End::kDisconnected;
    } catch (const Misuse& misuse) {
      outcome_.end = RunOutcome::End::kMisuse;
      outcome_.call_sites = {channel_.Locate(misuse.call)};
    }
    std::ranges::copy(driver_.remarks, std::back_inserter(outcome_.remarks));
    std::ranges::copy(run_.remarks(), std::back_inserter(outcome_.remarks));
    return std::move(outcome_);
  }

 private:
  using Key = std::tuple<Move::Kind, Rank, std::int64_t, std::int64_t, bool>;
  struct Due {
    Key key;
    std::int64_t time;
    std::size_t position;
  };

  // The oldest come first, which is fair to every rank.
  std::vector<Option> ListOptions(bool with_optional = true) {
    std::vector<Option> options = run_.ListOptions();
    if (!with_optional) std::erase_if(options, IsOptional);
    const auto key = [](const Move& move) {
      return Key(move.kind, move.actor, move.which,
                 move.kind == Move::Kind::kPoll ? 0 : move.option, move.optional);
    };
    std::vector<Due> due;
    due.reserve(options.size());
    for (const Option& option : options) {
      const Move& move = option.move;
      const bool polls = move.kind == Move::Kind::kPoll || move.kind == Move::Kind::kMatch;
      const auto known = std::ranges::lower_bound(due_, key(move), {}, &Due::key);
      const std::int64_t patience = move.optional ? kPatienceOfUnflushed
                                    : polls       ? kPatienceOfPolls
                                                  : 0;
      const bool is_known = known != due_.end() && known->key == key(move);
      due.push_back({key(move), is_known ? known->time : now_ + patience, due.size()});
    }
    ++now_;
    std::ranges::sort(due, {}, [](const Due& each) { return std::pair(each.time, each.position); });
    std::vector<Option> sorted;
    sorted.reserve(options.size());
    for (const Due& each : due) sorted.push_back(std::move(options[each.position]));
    if (loops_ != nullptr && !sorted.empty() && IsOptional(sorted[0]) && due[0].time < now_) {
      RemarkOn(sorted[0],
               "whether the program ends if MPI leaves an operation undone that it does not flush",
               true);
    }
    std::ranges::sort(due_ = std::move(due), {}, &Due::key);
    return sorted;
  }

  [[nodiscard]] std::uint64_t LoopOf(const Option& option) const {
    return channel_.HashOfSite(option.call);
  }

  void Note(const Option& chosen) {
    outcome_.decisions.push_back({chosen.move,
                                  chosen.call.site,
                                  {chosen.call.op, chosen.call.form},
                                  {chosen.footprints.begin(), chosen.footprints.end()}});
  }

  bool Fails(const Event& call) {
    const Fault here{call.rank, outcome_.fallible[call.rank]++};
    if (here == driver_.fault)
      outcome_.decisions.push_back(
          {{.kind = Move::Kind::kChoose, .actor = here.rank, .which = here.number, .option = 1},
           call.site,
           {call.op, call.form}});
    return here == driver_.fault;
  }

  void Dismiss() {
    if (!std::exchange(dismissed_, true)) driver_.Conclude(run_);
  }

  void RemarkOn(const Option& option, const std::string& what, bool fatal) {
    if (remarked_.emplace(LoopOf(option), fatal).second)
      outcome_.remarks.push_back({what, channel_.Locate(option.call), fatal});
  }

  bool Advance() {
    std::vector<Option> options;
    std::vector<Option> parked;
    options.reserve(due_.size() + 1);
    for (Option& option : ListOptions()) {
      // These are loops that never give up.
      const bool blocks = IsAnyOf(option.call.op, {Op::kWaitUntil, Op::kSetLock});
      const Loop loop = loops_ != nullptr && option.rounds > 0 && !blocks
                            ? loops_->Find(LoopOf(option))
                            : Loop{.waits = true};
      if (option.rounds <= loop.free_rounds) {
        options.push_back(std::move(option));
      } else if (loop.waits) {
        if (loops_ != nullptr && !blocks)
          RemarkOn(option, "more rounds of a loop that waits, and what it does if it gives up",
                   false);
        parked.push_back(std::move(option));
      } else {
        ProbeLoop(option);
        return true;
      }
    }
    if (std::ranges::all_of(options, IsOptional)) {
      std::ranges::move(std::exchange(options, {}), std::back_inserter(parked));
      for (Option& leftovers : run_.ListLeftovers()) {
        if (IsOptional(leftovers) || options.empty())
          (IsOptional(leftovers) ? parked : options).push_back(std::move(leftovers));
      }
    }
    if (dismissed_ && !options.empty()) {
      Note(options.front());
      run_.Make(options.front(), nullptr);
      return true;
    }
    const Option* const chosen = dismissed_ ? nullptr : driver_.Choose(run_, options, parked);
    if (chosen == nullptr) return Spin();
    Note(*chosen);
    driver_.Make(run_, *chosen);
    return true;
  }

  // Takes the loop round while nothing else happens, to learn whether it gives up.
  void ProbeLoop(const Option& first) {
    outcome_.probed = dismissed_ = true;
    const Rank rank = first.move.actor;
    const std::uint64_t loop = LoopOf(first);
    const Deadline clock(0);
    Steadiness state;
    std::int64_t rounds = 0;
    for (std::int64_t others = 0; others <= 2 * first.round_length + channel_.ranks();) {
      std::vector<Option> options = run_.ListOptions();
      std::erase_if(options, [&](const Option& option) {
        return option.move.actor != rank || IsOptional(option);
      });
      if (options.empty()) break;
      const Option& next = options.front();
      ++others;
      if (next.rounds > rounds && LoopOf(next) == loop) {
        rounds = next.rounds;
        others = 0;
        state.Sample(channel_, rank);
        const double patience = state.steady() ? kSecondsOfWaiting : kSecondsOfCounting;
        if (rounds >= first.rounds + kRoundsOfWaiting ||
            (rounds >= first.rounds + kFewRounds && clock.Elapsed() > patience))
          return loops_->NoteWaiting(loop);
      }
      try {
        run_.Make(next, nullptr);
      } catch (const Disconnected&) {
        // Giving up may well be an abort.
        if (channel_.failure()) loops_->NoteGivingUp(loop, std::max(rounds, first.rounds));
        throw;
      }
    }
    loops_->NoteGivingUp(loop, std::max(rounds, first.rounds));
  }

  // Only loops that wait are left, if any. Returns whether one of them has given up after all.
  bool Spin() {
    if (outcome_.probed) return Halt(RunOutcome::End::kDeadlock, {});
    if (loops_ != nullptr) Dismiss();
    const std::int64_t progress = run_.Progress();
    const Deadline clock(0);
    std::map<Rank, Option> latest;
    std::map<Rank, Steadiness> states;
    const auto steady = [](const auto& each) { return each.second.steady(); };
    for (;;) {
      std::vector<Option> options = ListOptions(/*with_optional=*/false);
      if (options.empty()) return Halt(RunOutcome::End::kDeadlock, latest);
      // A test that can find something does so now.
      const auto fresh = std::ranges::find(options, 0, &Option::rounds);
      const Option& next = fresh != options.end() ? *fresh : options.front();
      const Rank rank = next.move.actor;
      if (next.rounds > 0 && (!latest.contains(rank) || LoopOf(latest.at(rank)) == LoopOf(next))) {
        latest[rank] = next;
        states[rank].Sample(channel_, rank);
        if (next.rounds > kFewRounds && clock.Elapsed() > kSecondsToDeadlock &&
            std::ranges::all_of(states, steady))
          return Halt(RunOutcome::End::kDeadlock, latest);
      }
      if (clock.Elapsed() > kSecondsToDespair) return Halt(RunOutcome::End::kSpinning, latest);
      const auto revise = [&] {
        if (latest.contains(rank)) Revise(latest.at(rank));
      };
      try {
        run_.Make(next, nullptr);
      } catch (const Disconnected&) {
        if (channel_.failure()) revise();
        throw;
      }
      if (run_.Progress() == progress) continue;
      revise();
      return true;
    }
  }

  void Revise(const Option& last_round) {
    if (loops_ == nullptr) return;
    const std::uint64_t loop = LoopOf(last_round);
    if (loops_->Find(loop).revisions < kMostRevisions && last_round.rounds <= kMostFreeRounds) {
      loops_->NoteGivingUp(loop, last_round.rounds);
      outcome_.probed = true;
    } else {
      RemarkOn(last_round,
               "the schedules after a loop that ends on something that cannot be steered, such as "
               "the time or a file",
               true);
    }
  }

  bool Halt(RunOutcome::End end, const std::map<Rank, Option>& spinners) {
    outcome_.end = end;
    outcome_.spinners = spinners.size();
    for (const auto& [rank, option] : spinners) {
      outcome_.call_sites.push_back(channel_.Locate(option.call));
      for (const Event& update : run_.UpdatesSeenBy(rank))
        outcome_.last_updates.push_back(channel_.Locate(update));
    }
    for (const Event& update : run_.UnflushedUpdates())
      outcome_.unflushed.push_back(channel_.Locate(update));
    for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
      if (!spinners.contains(rank))
        outcome_.call_sites.push_back(channel_.Locate(run_.CallOf(rank)));
    }
    return false;
  }

  Channel& channel_;
  Driver& driver_;
  Loops* loops_;
  bool dismissed_ = false;
  SteeredRun run_;
  RunOutcome outcome_;
  std::vector<Due> due_;  // by key
  std::int64_t now_ = 0;
  std::set<std::pair<std::uint64_t, bool>> remarked_;
};

}  // namespace

RunOutcome ControlRun(Channel& channel, Driver& driver, Loops* loops) {
  return RunController(channel, driver, loops).ControlRun();
}

}  // namespace rmacheck::steering
