#include "models/interpreter/model_state.h"

#include <algorithm>

namespace rmacheck::model {
namespace {

// Between two moves. It ends a loop that counts for ever, after some seconds.
constexpr std::int64_t kMostInstructions = 2'000'000'000;
constexpr std::int64_t kWorkBetweenReadings = 1 << 20;
constexpr std::size_t kFirstCollection = 4;
// Each thread has addresses and handles of its own, from its number times these.
constexpr std::int64_t kAddressesOfAThread = std::int64_t{1} << 44;
constexpr std::int64_t kHandlesOfAThread = 1'000'000'000;

}  // namespace

Context::Context(const Program& program, Assumptions assumptions, bool partial_order)
    : program(program),
      assumptions(std::move(assumptions)),
      partial_order(partial_order),
      thorough(!partial_order),
      reached(program.code.size()),
      work_before_reading(kWorkBetweenReadings),
      spins(program.info.actors() + 1) {}

void Context::ReadClock() {
  work_before_reading = kWorkBetweenReadings;
  if (out_of_time && out_of_time()) throw Overrun();
}

World::World(Context& context)
    : context_(&context),
      machine_(context.program.info),
      actors_(context.program.info.actors() + 1) {
  for (Rank number = 0; number <= director(); ++number) {
    const bool is_thread = number >= program().info.ranks && number < director();
    const Storage storage = is_thread              ? Storage::kThread
                            : number == director() ? Storage::kGlobal
                                                   : Storage::kRank;
    const std::int64_t thread = is_thread ? state().ranks[number].place.thread + 1 : 0;
    Actor& actor = actors_[number];
    actor.registers.resize(program().registers);
    actor.blocks.resize(program().slots[static_cast<int>(storage)]);
    actor.collect_at = actor.blocks.size() + kFirstCollection;
    actor.next_address = program().heap_address + thread * kAddressesOfAThread;
    actor.next_handle =
        FileHandle(static_cast<int>(program().files.size())) + thread * kHandlesOfAThread;
    for (int index = 0; index < std::ssize(program().variables); ++index) {
      const Variable& variable = program().variables[index];
      if (variable.storage != storage) continue;
      Block& block = actor.blocks[variable.slot];
      block = {.address = is_thread ? actor.next_address : variable.address,
               .size = static_cast<std::int32_t>(variable.size),
               .variable = index,
               .window = static_cast<std::int16_t>(variable.window)};
      if (is_thread) actor.next_address += (variable.size + 31) / 16 * 16;
      if (!variable.is_local && (variable.home < 0 || variable.home == number))
        Birth(number, index);
    }
  }
  for (const int file : program().files) {
    std::ranges::fill(Change(actors_.back().blocks[program().variables[file].slot]),
                      Cell{0, Tag::kPlain});
  }
  actors_.back().status = Status::kRunning;
  actors_.back().pc = program().entries[0];
}

void World::Start(Monitor& monitor) { Make({.actor = -1}, monitor); }

void World::Make(const Move& move, Monitor& monitor) {
  monitor_ = &monitor;
  ++context_->moves;
  context_->last_instruction = context_->instructions + kMostInstructions;
  in_step_ = false;
  try {
    if (move.actor >= 0) Apply(move);
    Settle();
  } catch (const Unwind&) {
    Stop();
  }
}

void World::Settle() {
  while (outcome_ == Outcome::kRunning) {
    bool moved = false;
    bool busy = false;
    for (Rank actor = 0; actor <= director(); ++actor) {
      if (actors_[actor].blocked_by == 0) moved |= Advance(actor);
      busy |= IsActive(actor);
    }
    if (moved || PairForcedMessages() || LeaveBufferedCalls()) continue;
    if (busy) return;
    NextStage();
  }
}

bool World::Advance(Rank number) {
  Actor& actor = actors_[number];
  bool moved = false;
  for (;; moved = true) {
    if (actor.status == Status::kRunning) {
      Run(number);
    } else if (actor.status == Status::kInCall && context_->partial_order &&
               CanReturn(number, actor.call, CautiousBuffering(actor.call))) {
      Return(number);
    } else {
      return moved;
    }
  }
}

// Going on early loses nothing but deadlocks, which a thorough search then looks for.
bool World::LeaveBufferedCalls() {
  if (context_->thorough) return false;
  bool moved = false;
  for (Rank number = 0; number < director(); ++number) {
    const Actor& actor = actors_[number];
    if (actor.status != Status::kInCall || actor.blocked_by != 0) continue;
    if (!CanReturn(number, actor.call, sim::Buffering::kUnlimited)) continue;
    context_->relied_on_buffering = moved = true;
    Return(number);
  }
  return moved;
}

sim::Buffering World::CautiousBuffering(const Event& call) const {
  const bool locks = Locks(call.op);
  const bool lazy =
      locks && (!context_->thorough ||
                !assumptions().contended(static_cast<int>(call.object - WindowHandle(0))));
  return lazy ? sim::Buffering::kUnlimited : sim::Buffering::kNone;
}

bool World::CanReturn(Rank actor, const Event& call, sim::Buffering buffering) {
  for (const Pending& pending : pending_) {
    if (pending.unlanded == 0 || !machine_.Completes(call, pending.access)) continue;
    if (actors_[actor].status == Status::kInCall) actors_[actor].blocked_by = pending.id;
    return false;
  }
  return !machine_.Blocker(call, buffering);
}

void World::Return(Rank number) {
  Actor& actor = actors_[number];
  Focus(number, actor.pc - 1);
  const Op op = actor.call.op;
  NoteUngrantedLocks(Locks(op) ? 1 : 0);
  Leave(actor.call);
  if (state().ProcessOf(number).threaded) NoteFlush(actor.call);
  actor.status = Status::kRunning;
  actor.call.details.reset();
  if (FamilyOf(op) != Family::kEpoch) FinishPending(number, std::exchange(actor.request, 0));
  FreeTypes();
}

// A library that granted these locks at once would have kept the actor from getting here.
void World::NoteUngrantedLocks(std::size_t tolerated) {
  if (context_->relied_on_buffering) return;
  context_->lock_requests.clear();
  machine_.ListLockRequests(ProcessOf(current_), context_->lock_requests);
  context_->relied_on_buffering = context_->lock_requests.size() > tolerated;
}

void World::NextStage() {
  if (stage_ == Stage::kFinally) {
    for (Rank arena = 0; arena < director(); ++arena) {
      for (const Block& block : actors_[arena].blocks) {
        const Variable& variable = program().variables[block.variable];
        if (block.state == Block::State::kLive &&
            (variable.owned || variable.storage == Storage::kHeap)) {
          ReportLeak(arena, block);
        }
      }
    }
    outcome_ = Outcome::kFinished;
    return;
  }
  stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  const Label entry = program().entries[static_cast<int>(stage_)];
  Focus(director(), entry);
  if (stage_ == Stage::kBodies) OpenEverything();
  if (stage_ == Stage::kClosing) return CloseEverything();
  const bool by_ranks = stage_ == Stage::kRankVariables || stage_ == Stage::kBodies;
  for (Actor& actor :
       by_ranks ? std::span(actors_).first(program().info.ranks) : std::span(actors_).last(1)) {
    actor.status = Status::kRunning;
    actor.pc = entry;
  }
}

void World::CallOnAllRanks(const std::function<std::optional<Event>(Rank)>& make) {
  std::vector<Event> events;
  for (Rank rank = 0; rank < program().info.ranks; ++rank) {
    std::optional<Event> event = make(rank);
    if (!event) continue;
    event->rank = rank;
    Enter(events.emplace_back(std::move(*event)));
  }
  for (const Event& event : events) Leave(event);
}

void World::OpenEverything() {
  for (int index = 0; index < std::ssize(program().windows); ++index) {
    const Window& window = program().windows[index];
    if (window.site == 0) continue;
    CallOnAllRanks([&](Rank) {
      return Event{.op = window.dynamic ? Op::kWinCreateDynamic : Op::kWinCreate,
                   .site = window.site,
                   .object = kCommWorld,
                   .created = WindowHandle(index),
                   .address = window.dynamic ? 0 : window.base,
                   .size = window.dynamic ? 0 : window.size,
                   .unit = 1};
    });
    if (!assumptions().contended(index)) machine_.PromiseSharedLocks(WindowHandle(index));
  }
  for (const Variable& variable : program().variables) {
    if (variable.storage != Storage::kRank || variable.window < 0 ||
        !program().windows[variable.window].dynamic)
      continue;
    for (const Op op : {Op::kMalloc, Op::kWinAttach}) {
      CallOnAllRanks([&](Rank rank) -> std::optional<Event> {
        Block& block = actors_[rank].blocks[variable.slot];
        if (block.state != Block::State::kLive || (op == Op::kMalloc && !variable.owned)) return {};
        block.attached = true;
        return Event{.op = op,
                     .site = variable.site,
                     .object = op == Op::kMalloc ? kNullHandle : WindowHandle(variable.window),
                     .address = variable.address,
                     .size = variable.size};
      });
    }
  }
  for (int index = 1; index < std::ssize(program().communicators); ++index) {
    const Communicator& communicator = program().communicators[index];
    assumptions().NoteUse(communicator.colour, use::kSeenByOthers);
    const auto colour = [&](Rank rank) {
      return Peek({{rank, program().variables[communicator.colour].slot}, Scalar::kLong, 8}).bits;
    };
    CallOnAllRanks([&](Rank rank) {
      auto details = std::make_shared<Details>();
      for (Rank other = 0; other < program().info.ranks; ++other) {
        if (colour(other) == colour(rank)) details->group.push_back(other);
      }
      return Event{.op = Op::kCommSplit,
                   .site = communicator.site,
                   .object = kCommWorld,
                   .created = CommunicatorHandle(index),
                   .details = std::move(details)};
    });
  }
  for (int index = 0; index < std::ssize(program().files); ++index) {
    const Variable& file = program().variables[program().files[index]];
    CallOnAllRanks([&](Rank) {
      return Event{.op = Op::kFileOpen,
                   .site = file.site,
                   .object = kCommWorld,
                   .created = FileHandle(index),
                   .size = actors_.back().blocks[file.slot].size,
                   .details = std::make_shared<Details>(Details{.text = file.name})};
    });
  }
  CallOnAllRanks(
      [&](Rank) { return Event{.op = Op::kBarrier, .site = site(), .object = kCommWorld}; });
}

void World::CloseEverything() {
  const SiteId end = program().code[program().entries[static_cast<int>(Stage::kClosing)] - 1].site;
  const auto close = [&](Op op, Handle handle) {
    CallOnAllRanks([&](Rank rank) -> std::optional<Event> {
      if (!state().processes[rank].handles.live.contains(handle)) return {};
      return Event{.op = op, .site = end, .object = op == Op::kFinalize ? kNullHandle : handle};
    });
  };
  for (int index = 0; index < std::ssize(program().windows); ++index)
    close(Op::kWinFree, WindowHandle(index));
  for (int index = 0; index < std::ssize(program().files); ++index)
    close(Op::kFileClose, FileHandle(index));
  for (int index = 1; index < std::ssize(program().communicators); ++index)
    close(Op::kCommFree, CommunicatorHandle(index));
  close(Op::kFinalize, kCommWorld);
  for (Rank rank = 0; rank < program().info.ranks; ++rank) machine_.Finish(rank, *this);
}

Event World::NewEvent(Op op, Form form) const {
  return {.op = op, .form = form, .rank = current_ == director() ? 0 : current_, .site = site()};
}

void World::Enter(const Event& event) {
  if (context_->journal != nullptr) {
    sim::Place place = state().ranks[event.rank].place;
    ++place.index;
    context_->journal->Entered(event, place);
  }
  ++context_->calls;
  machine_.Enter(event, *this);
  watched_.clear();
  if (outcome_ == Outcome::kStopped) throw Unwind();
}

void World::Leave(const Event& event) {
  if (context_->journal != nullptr) context_->journal->Left(state().ranks[event.rank].place);
  machine_.Leave(event, *this);
  if (outcome_ == Outcome::kStopped) throw Unwind();
}

void World::Call(const Event& event) {
  Enter(event);
  Leave(event);
}

void World::BeginCall(Event event) {
  if (event.form == Form::kRequest) {
    Call(event);
    return FreeTypes();
  }
  Actor& actor = self();
  actor.call = std::move(event);
  actor.status = Status::kInCall;
  Enter(actor.call);
  Enable(actor.call);
}

bool World::IsBehindAll(sim::Stamp moment, bool in_file) const {
  for (Rank actor = 0; actor < director(); ++actor) {
    if (IsActive(actor) && !ClockOf(actor).Observes(moment)) return false;
  }
  bool behind = true;
  const auto check = [&](const sim::Clock& clock) { behind &= clock.Observes(moment); };
  for (const auto& [id, window] : state().windows) {
    if (!in_file && !pending_.empty()) sim::ForEachBacklogClock(window, check);
  }
  for (const auto& [id, open] : state().files.open) {
    for (const sim::FileHandle& handle : open.handles) {
      if (in_file && handle.opened) check(handle.synced);
    }
  }
  return behind;
}

}  // namespace rmacheck::model
