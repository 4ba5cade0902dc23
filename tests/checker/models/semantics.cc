#include "tests/checker/models/semantics.h"

#include <algorithm>
#include <utility>

namespace rmacheck::sample {
namespace {

using Status = Actor::Status;

// Whether a call can return: rule 18 lets MPI choose where it says kMay.
enum class Answer : std::uint8_t { kNo, kMay, kMust };

Answer MustIf(bool condition) { return condition ? Answer::kMust : Answer::kNo; }
Answer AtLeastMay(bool must) { return must ? Answer::kMust : Answer::kMay; }

struct Access {
  int rank = 0;
  int cell = 0;
  bool writes = false;
  const Transfer* atomic = nullptr;
};

// Rules 1, 19 and 20. A5 makes a mix with replace or compare-and-swap a mere warning.
bool Conflict(const Access& a, const Access& b) {
  if (a.rank != b.rank || a.cell != b.cell || (!a.writes && !b.writes)) return false;
  if (a.atomic == nullptr || b.atomic == nullptr) return true;
  const auto computes = [](const Transfer& each) {
    const bool placed = each.fetches && each.done_at_origin;  // A3
    return (each.op == Operator::kSum || each.op == Operator::kMax) && !placed;
  };
  return a.atomic->actor != b.atomic->actor && a.atomic->op != b.atomic->op &&
         computes(*a.atomic) && computes(*b.atomic);
}

// The statement that closes the block opened at `pc`, or that opens the one closed there.
int Partner(const Code& code, int pc) {
  const int direction = Opens(code[pc].verb) ? 1 : -1;
  for (int depth = 0;; pc += direction) {
    depth += (Opens(code[pc].verb) ? 1 : 0) - (Closes(code[pc].verb) ? 1 : 0);
    if (depth == 0) return pc;
  }
}

// Changes a copy of the state by one step.
class Step {
 public:
  Step(const Sample& sample, const State& state, int actor)
      : sample_(sample), next_{.state = state}, state_(next_.state), actor_(actor) {
    rank_ = RankOf(actor);
    while (rank_ >= sample.bodies[body_].end_rank) ++body_;
  }

  // Each of these is false if the step is not possible.
  bool Act(int option) {
    const bool acted = self().status == Status::kInCall ? option == 0 && Return() : Enter(option);
    if (acted && self().status == Status::kReady) {
      ++self().pc;
      FollowJumps();
    }
    return acted;
  }

  // Rules 15 and 16.
  bool Grant(int target) {
    const Mode mode = own().asked[target];
    if (mode == Mode::kNone || own().granted[target]) return false;
    for (const Process& other : state_.processes) {
      if (other.granted[target] && std::max(mode, other.asked[target]) == Mode::kExclusive)
        return false;
    }
    return own().granted[target] = true;
  }

  // Rule 20.
  bool Land(std::size_t index) {
    Transfer& transfer = state_.transfers[index];
    if (!transfer.begun || transfer.landed) return false;
    for (std::size_t before = 0; before < index; ++before) {
      const Transfer& other = state_.transfers[before];
      if (!other.landed && other.origin == transfer.origin && other.target == transfer.target &&
          other.cell == transfer.cell)
        return false;
    }
    next_.optional = !transfer.enabled && transfer.fence == 0;
    MoveData(transfer);
    return true;
  }

  // A message goes to the first receive that fits it, and overtakes none that fits too.
  bool Match(std::size_t send, std::size_t receive) {
    std::vector<Envelope>& all = state_.envelopes;
    const auto fit = [&](std::size_t s, std::size_t r) {
      return all[s].sends && !all[r].sends && all[s].peer == all[r].rank &&
             (all[r].peer < 0 || all[r].peer == all[s].rank) &&
             (all[r].tag < 0 || all[r].tag == all[s].tag);
    };
    if (!fit(send, receive)) return false;
    for (std::size_t other = 0; other < all.size(); ++other) {
      if (other < send && all[other].rank == all[send].rank && fit(other, receive)) return false;
      if (other < receive && fit(send, other)) return false;
    }
    for (const Envelope& each : {all[send], all[receive]}) {
      if (each.actor < 0) continue;
      Errand& errand = state_.actors[each.actor].errands[each.by_request ? 1 : 0];
      errand.matched = true;
      errand.source = all[send].rank;
    }
    state_.processes[all[receive].rank].cells[CellOf(kBuffer, all[receive].actor)] =
        all[send].value;
    all.erase(all.begin() + static_cast<int>(std::max(send, receive)));
    all.erase(all.begin() + static_cast<int>(std::min(send, receive)));
    return true;
  }

  // An access that starts as early as it can meets all that it can meet.
  Successor Finish() {
    for (Transfer& transfer : state_.transfers) {
      const bool allowed = transfer.fence > 0
                               ? state_.processes[transfer.target].fences >= transfer.fence
                               : state_.processes[transfer.origin].granted[transfer.target];
      if (transfer.begun || !allowed) continue;
      transfer.begun = true;
      if (transfer.op == Operator::kNone) MoveData(transfer);
    }
    const std::vector<Access> open = OpenAccesses();
    for (std::size_t a = 0; a < open.size(); ++a) {
      if (IsFreed(open[a])) Fail("use-after-free");
      for (std::size_t b = 0; b < a; ++b) {
        if (Conflict(open[a], open[b])) Fail("race");
      }
    }
    DropWhatAddsNothing();
    return std::move(next_);
  }

  void FollowJumps() {
    for (Small& pc = self().pc; pc < std::ssize(code()); ++pc) {
      const Statement& next = code()[pc];
      if (next.verb == Verb::kIf || next.verb == Verb::kUntil) {
        if (!Holds(next, self(), rank_)) pc = static_cast<Small>(Partner(code(), pc));
      } else if (next.verb == Verb::kEnd ? code()[Partner(code(), pc)].verb == Verb::kThreads
                                         : next.verb != Verb::kLoop) {
        return;
      }
    }
  }

 private:
  [[nodiscard]] const Code& code() const { return sample_.bodies[body_].code; }
  [[nodiscard]] const Statement& statement() { return code()[self().pc]; }
  Actor& self() { return state_.actors[actor_]; }
  Process& own() { return state_.processes[rank_]; }
  void Fail(const char* fault) { next_.fault = next_.fault != nullptr ? next_.fault : fault; }

  [[nodiscard]] int RankOf(int actor) const {
    if (actor < kMostRanks) return actor;
    return std::ranges::find_if(sample_.bodies,
                                [](const Body& body) {
                                  return std::ranges::count(body.code, Verb::kThreads,
                                                            &Statement::verb) > 0;
                                })
        ->first_rank;
  }

  static Small CellOf(Cell cell, int actor) {
    return static_cast<Small>(cell == kBuffer && actor >= kMostRanks ? kCells + actor - kMostRanks
                                                                     : cell);
  }

  Small ValueOf(Operand operand) {
    const int values[] = {
        operand.constant, self().r, self().r + 1, rank_, (rank_ + 1) % sample_.ranks, self().k,
        rank_ + 1,        -1};
    return static_cast<Small>(values[static_cast<int>(operand.term)]);
  }

  Small TargetOf(const Statement& statement) {
    return statement.cell == kHeap ? static_cast<Small>(self().p - 1) : ValueOf(statement.peer);
  }

  bool IsFreed(const Access& access) {
    const Process& owner = state_.processes[access.rank];
    return (access.cell == kBox && owner.box == Life::kFreed) ||
           (access.cell == kHeap && owner.heap == Life::kFreed);
  }

  // Rules 2, 5 and 6.
  [[nodiscard]] std::vector<Access> OpenAccesses() const {
    std::vector<Access> open;
    for (const Transfer& each : state_.transfers) {
      if (each.buffer >= 0 && !each.done_at_origin)
        open.push_back({each.origin, each.buffer, each.fetches});
      if (each.begun && !each.done_at_target && (each.writes || !each.done_at_origin)) {
        open.push_back(
            {each.target, each.cell, each.writes, each.op != Operator::kNone ? &each : nullptr});
      }
    }
    for (int actor = 0; actor < std::ssize(state_.actors); ++actor) {
      for (const Errand& errand : state_.actors[actor].errands) {
        if (errand.kind == Errand::Kind::kReceive)
          open.push_back({RankOf(actor), CellOf(kBuffer, actor), true});
      }
    }
    return open;
  }

  // Or a loop of fetches would have no end of states.
  void DropWhatAddsNothing() {
    std::vector<Transfer> kept;
    for (Transfer each : state_.transfers) {
      if (each.landed) each.value = each.comparand = 0;
      const auto repeats = [&](const Transfer& other) {
        return other.done_at_origin && other.landed && other.actor == each.actor &&
               other.target == each.target && other.cell == each.cell && other.op == each.op &&
               other.fetches == each.fetches && other.flushers == each.flushers &&
               other.fence == each.fence;
      };
      const bool over = each.done_at_origin && each.landed;
      const bool open_at_target = each.writes && !each.done_at_target;
      if (!over || (open_at_target && std::ranges::none_of(kept, repeats))) kept.push_back(each);
    }
    state_.transfers = std::move(kept);
  }

  // A load or a store. Globals never race.
  Small& Touch(Cell cell, bool writes) {
    if (IsGlobal(cell)) return state_.processes[0].cells[cell];
    const Access access{rank_, CellOf(cell, actor_), writes};
    for (const Access& other : OpenAccesses()) {
      if (Conflict(access, other)) Fail("race");
    }
    // It lasts no time, so it also meets what another thread is about to do.
    for (int other = kMostRanks; other < std::ssize(state_.actors); ++other) {
      const Actor& thread = state_.actors[other];
      if (actor_ < kMostRanks || other == actor_ || thread.status != Status::kReady) continue;
      const Statement& next = code()[thread.pc];
      const bool direct = next.verb == Verb::kLoad || next.verb == Verb::kStore;
      if (direct && Conflict(access, {rank_, CellOf(next.cell, other), next.verb == Verb::kStore}))
        Fail("race");
    }
    return own().cells[access.cell];
  }

  void MoveData(Transfer& transfer) {
    transfer.landed = transfer.enabled = true;
    Small& cell = state_.processes[transfer.target].cells[transfer.cell];
    const Small old = cell;
    if (transfer.op == Operator::kSum) {
      cell = static_cast<Small>(old + transfer.value);
    } else if (transfer.op == Operator::kMax) {
      cell = std::max(old, transfer.value);
    } else if (transfer.writes && (transfer.op != Operator::kCas || old == transfer.comparand)) {
      cell = transfer.value;
    }
    if (!transfer.fetches) return;
    Actor& actor = state_.actors[transfer.actor];
    (transfer.buffer >= 0     ? state_.processes[transfer.origin].cells[transfer.buffer]
     : transfer.cell == kWho  ? actor.k
     : transfer.cell == kSlot ? actor.p
                              : actor.r) = old;
  }

  void Issue(const Statement& call) {
    const bool fetches = call.verb == Verb::kGet || call.verb == Verb::kFetch;
    const Small buffer = CellOf(call.buffer, actor_);
    const Transfer transfer{
        .actor = static_cast<Small>(actor_),
        .origin = static_cast<Small>(rank_),
        .target = TargetOf(call),
        .cell = call.cell,
        .op = call.op,
        .value = buffer >= 0 && !fetches ? own().cells[buffer] : ValueOf(call.value),
        .comparand = static_cast<Small>(call.number),
        .buffer = buffer,
        .fence = own().fences,
        .writes = call.verb != Verb::kGet && call.op != Operator::kNoOp,
        .fetches = fetches,
        .by_request = call.request};
    state_.transfers.insert(
        std::ranges::upper_bound(state_.transfers, transfer.origin, {}, &Transfer::origin),
        transfer);
    if (call.request) self().errands[1].kind = Errand::Kind::kTransfer;
    if (fetches && buffer < 0) EnterFlush(transfer.target);
  }

  void EnterFlush(int target) {
    self().status = Status::kInCall;
    for (Transfer& each : state_.transfers) {
      if (each.origin != rank_ || (target >= 0 && each.target != target)) continue;
      each.flushers = static_cast<Small>(each.flushers | 1 << actor_);
      each.enabled = true;
    }
  }

  void Post(const Statement& call) {
    const bool sends = call.verb == Verb::kSend;
    const Envelope envelope{sends,
                            static_cast<Small>(rank_),
                            ValueOf(call.peer),
                            static_cast<Small>(call.number),
                            ValueOf(call.value),
                            static_cast<Small>(actor_),
                            call.request};
    state_.envelopes.insert(
        std::ranges::upper_bound(state_.envelopes, envelope.rank, {}, &Envelope::rank), envelope);
    self().errands[call.request ? 1 : 0].kind = !sends        ? Errand::Kind::kReceive
                                                : call.strong ? Errand::Kind::kSynchronousSend
                                                              : Errand::Kind::kSend;
    if (!call.request) self().status = Status::kInCall;
  }

  void End() {
    next_.body = body_;
    next_.end = self().pc;
    next_.result = self().r;
    Touch(actor_ < kMostRanks ? kOut : kBuffer, true) = actor_ < kMostRanks ? self().r : Small{0};
    self() = {};
  }

  void Fork(int threads) {
    const auto pc = self().pc;
    const int parent = actor_;
    self().status = Status::kJoining;
    for (actor_ = kMostRanks; actor_ < kMostRanks + threads; ++actor_) {
      self() = {.status = Status::kReady, .pc = static_cast<Small>(pc + 1)};
      FollowJumps();
    }
    actor_ = parent;
  }

  bool Join() {
    for (int thread = kMostRanks; thread < std::ssize(state_.actors); ++thread) {
      if (state_.actors[thread].status != Status::kIdle) return false;
    }
    self().status = Status::kReady;
    self().pc = static_cast<Small>(Partner(code(), self().pc));
    return true;
  }

  // Only a choice and a test have an option 1.
  bool Enter(int option) {
    if (self().status == Status::kJoining) return option == 0 && Join();
    if (self().pc == std::ssize(code()) || statement().verb == Verb::kEnd) {
      if (option == 0) End();
      return option == 0;
    }
    const Statement& call = statement();
    if (call.verb == Verb::kChoose || call.verb == Verb::kTest) {
      self().r = static_cast<Small>(option);
      if (call.verb == Verb::kTest && option == 1)
        next_.successful_test = 1000 * actor_ + self().pc;
      const bool is_null = self().errands[1].kind == Errand::Kind::kNone;
      return call.verb == Verb::kChoose || (option == 0 ? !is_null : Accept(FinishErrand(1)));
    }
    if (option != 0) return false;
    return call.verb < Verb::kPut ? ActLocally(call) : (EnterCall(call), true);
  }

  bool ActLocally(const Statement& call) {
    switch (call.verb) {
      case Verb::kThreads:
        Fork(call.number);
        break;
      case Verb::kAssume:
        if (!Holds(call, self(), rank_)) self().status = Status::kPruned;
        break;
      case Verb::kAssert:
        if (!Holds(call, self(), rank_)) Fail("assertion");
        break;
      case Verb::kLoad:
        self().r = Touch(call.cell, false);
        break;
      case Verb::kStore:
        Touch(call.cell, true) = ValueOf(call.value);
        break;
      case Verb::kAdd:
        ++Touch(call.cell, true);
        break;
      case Verb::kAllocate:
        own().heap = Life::kLive;
        own().cells[kHeap] = 1;
        break;
      case Verb::kFree: {
        Life& life =
            call.cell == kBox ? state_.processes[0].box : state_.processes[self().p - 1].heap;
        if (std::exchange(life, Life::kFreed) == Life::kFreed) Fail("double-free");
        break;
      }
      default: {
        Small& held = state_.processes[IsGlobal(call.cell) ? 0 : rank_].cells[call.cell];
        if (call.verb == Verb::kMutexLock && held != 0) return false;
        held = call.verb == Verb::kMutexLock ? 1 : 0;
      }
    }
    return true;
  }

  void EnterCall(const Statement& call) {
    if (call.verb <= Verb::kFetch) return Issue(call);
    if (call.verb == Verb::kSend || call.verb == Verb::kReceive) return Post(call);
    self().status = Status::kInCall;
    const Small peer = ValueOf(call.peer);
    if (call.verb == Verb::kLock) {
      for (int target = 0; target < sample_.ranks; ++target) {
        if (peer < 0 || peer == target)
          own().asked[target] = call.strong ? Mode::kExclusive : Mode::kShared;
      }
    } else if (call.verb <= Verb::kFlushLocal) {
      EnterFlush(peer);
    } else if (call.verb != Verb::kWait) {
      ++own().collectives;
      if (call.verb == Verb::kBcast && peer == rank_)
        state_.broadcasts.at(own().collectives) = Touch(kBuffer, false);
    }
  }

  bool Accept(Answer answer) {
    next_.optional = answer == Answer::kMay;
    return answer != Answer::kNo;
  }

  // Whether all the locks asked for at `peer` have been granted.
  bool HasLocks(int peer) {
    for (int target = 0; target < sample_.ranks; ++target) {
      if ((peer < 0 || peer == target) && own().asked[target] != Mode::kNone &&
          !own().granted[target])
        return false;
    }
    return true;
  }

  static bool CompleteAtOrigin(Transfer& transfer) {
    transfer.done_at_origin = true;
    transfer.by_request = false;
    return !transfer.fetches || transfer.landed;
  }

  // Rule 5.
  Answer LeaveFlush(int peer, bool remotely) {
    const auto covered = [&](const Transfer& each) { return (each.flushers >> actor_ & 1) != 0; };
    for (Transfer& each : state_.transfers) {
      if (!covered(each)) continue;
      if (!CompleteAtOrigin(each) || (remotely && !each.landed)) return Answer::kNo;
      if (!remotely) each.flushers = static_cast<Small>(each.flushers & ~(1 << actor_));
    }
    std::erase_if(state_.transfers, covered);
    return AtLeastMay(HasLocks(peer));
  }

  // Rules 5 and 13, and A1.
  Answer LeaveFence(bool all_entered) {
    if (own().fences++ == 0) return AtLeastMay(all_entered);
    const auto incoming = [&](const Transfer& each) {
      return each.target == rank_ && each.fence < own().fences;
    };
    for (Transfer& each : state_.transfers) {
      if (each.origin == rank_ && !CompleteAtOrigin(each)) return Answer::kNo;
      if (!incoming(each)) continue;
      if (!each.landed) return Answer::kNo;
      each.done_at_target = true;
    }
    return MustIf(all_entered);
  }

  Answer FinishErrand(int which) {
    const Errand errand = std::exchange(self().errands[which], {});
    for (Envelope& each : state_.envelopes) {
      if (each.actor == actor_ && each.by_request == (which == 1)) each.actor = -1;
    }
    if (errand.kind == Errand::Kind::kSend) return AtLeastMay(errand.matched);
    if (errand.kind == Errand::Kind::kReceive && which == 0) self().k = errand.source;
    if (errand.kind != Errand::Kind::kTransfer)
      return MustIf(errand.kind == Errand::Kind::kNone || errand.matched);
    for (Transfer& each : state_.transfers) {
      if (each.by_request && each.actor == actor_) return MustIf(CompleteAtOrigin(each));
    }
    return Answer::kMust;
  }

  Answer Leave(const Statement& call) {
    const Small peer = TargetOf(call);
    const auto entered = [&](int rank) {
      return state_.processes[rank].collectives >= own().collectives;
    };
    const bool all_entered = entered(0) && entered(1) && entered(sample_.ranks - 1);
    switch (call.verb) {
      case Verb::kLock:
        return (peer < 0 || peer == rank_) && !own().granted[rank_] ? Answer::kNo
                                                                    : AtLeastMay(HasLocks(peer));
      case Verb::kUnlock: {
        const Answer answer = LeaveFlush(peer, true);
        for (int target = 0; target < sample_.ranks; ++target) {
          if (peer >= 0 && peer != target) continue;
          own().asked[target] = Mode::kNone;
          own().granted[target] = false;
        }
        return answer;
      }
      case Verb::kFetch:
      case Verb::kFlush:
      case Verb::kFlushLocal:
        return LeaveFlush(peer, call.verb == Verb::kFlush);
      case Verb::kFence:
        return LeaveFence(all_entered);
      case Verb::kBarrier:
        return MustIf(all_entered);
      case Verb::kBcast:
        if (peer != rank_) Touch(kBuffer, true) = state_.broadcasts.at(own().collectives);
        return entered(peer) ? AtLeastMay(all_entered) : Answer::kNo;
      default:
        return FinishErrand(call.verb == Verb::kWait ? 1 : 0);
    }
  }

  bool Return() {
    self().status = Status::kReady;
    return Accept(Leave(statement()));
  }

  const Sample& sample_;
  Successor next_;
  State& state_;
  int actor_;
  int rank_ = 0;
  int body_ = 0;
};

template <typename Items>
void Append(std::string& bytes, const Items& items) {
  bytes += static_cast<char>(items.size());
  bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0]));
}

}  // namespace

std::string State::Bytes() const {
  std::string bytes;
  Append(bytes, processes);
  Append(bytes, actors);
  Append(bytes, broadcasts);
  Append(bytes, transfers);
  Append(bytes, envelopes);
  return bytes;
}

bool Holds(const Statement& statement, const Actor& actor, int rank) {
  const bool answers[] = {actor.r == statement.number, actor.r != statement.number, actor.k != -1,
                          actor.k == rank, actor.p != 0};
  return answers[static_cast<int>(statement.test)];
}

State InitialState(const Sample& sample) {
  State state;
  if (sample.has_box) state.processes[0].box = Life::kLive;
  for (int rank = 0; rank < sample.ranks; ++rank) {
    state.processes[rank].cells[kWho] = -1;
    state.actors[rank].status = Status::kReady;
    Step step(sample, state, rank);
    step.FollowJumps();
    state = step.Finish().state;
  }
  return state;
}

std::vector<Successor> Successors(const Sample& sample, const State& state) {
  std::vector<Successor> successors;
  const auto attempt = [&](int task, int actor, auto action, auto... arguments) {
    Step step(sample, state, actor);
    if (!(step.*action)(arguments...)) return;
    successors.push_back(step.Finish());
    successors.back().task = task;
  };
  for (int actor = 0; actor < std::ssize(state.actors); ++actor) {
    const Status status = state.actors[actor].status;
    if (status == Status::kIdle || status == Status::kPruned) continue;
    attempt(actor, actor, &Step::Act, 0);
    if (status == Status::kReady) attempt(actor, actor, &Step::Act, 1);
  }
  for (int rank = 0; rank < sample.ranks; ++rank) {
    const Process& process = state.processes[rank];
    for (int target = 0; target < sample.ranks; ++target) {
      if (process.asked[target] != Mode::kNone && !process.granted[target])
        attempt(100 + 10 * rank + target, rank, &Step::Grant, target);
    }
  }
  for (std::size_t index = 0; index < state.transfers.size(); ++index) {
    const Transfer& each = state.transfers[index];
    const int task = 1000 * (1 + each.cell) + 10 * each.actor + each.target;
    if (!each.landed) attempt(task, 0, &Step::Land, index);
  }
  for (std::size_t send = 0; send < state.envelopes.size(); ++send) {
    for (std::size_t receive = 0; receive < state.envelopes.size(); ++receive)
      attempt(200 + state.envelopes[receive].rank, 0, &Step::Match, send, receive);
  }
  return successors;
}

}  // namespace rmacheck::sample
