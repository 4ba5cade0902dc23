// One state of a running model: its actors, their memory, and the simulator's state. A copy is a
// snapshot. Between moves, every actor has run as far as it can without one: all that a move does
// not decide comes out the same in any order, or is a race, which the monitor finds by its clocks.
// The methods are spread over one file for each kind of statement.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/interpreter/assumptions.h"
#include "models/interpreter/monitor.h"
#include "models/interpreter/value.h"
#include "models/program.h"
#include "sim/core/executor.h"

namespace rmacheck::model {

// One of the things whose order, or whose outcome, the model leaves open.
struct Move {
  enum class Kind : std::uint8_t {
    kStep,    // an actor goes on with something that others can see at once
    kChoose,  // `option` is the number of the alternative
    kLand,    // a part, `option`, of a one-sided operation takes effect
    kGrant,   // of a lock in window `which` at rank `option`
    kMatch,   // a receive takes a message from rank `option`
    kPoll,    // a test or probe finds nothing, for option -1, or something
    kReturn,  // from a call
  };

  Kind kind = Kind::kStep;
  bool optional = false;  // MPI allows it but need never do it, so it does not avert a deadlock
  bool awaited = false;   // it was enabled by the value of some memory
  Rank actor = 0;
  std::int64_t which = 0;
  std::int64_t option = 0;

  bool operator==(const Move& other) const {
    return kind == other.kind && actor == other.actor && which == other.which &&
           option == other.option;
  }
};

// An atomic operation on more elements lands in two halves.
inline constexpr std::int64_t kMostElementsApart = 8;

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
  std::vector<Value> trial_registers;
  std::vector<sim::LockRequest> lock_requests;
  std::vector<sim::Pairing> pairings;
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

class World final : sim::Observer {
 public:
  enum class Outcome : std::uint8_t {
    kRunning,
    kFinished,
    kStopped,  // by a fault after which the run has no meaning
  };

  explicit World(Context& context);

  // These three throw Restart and Overrun.
  void Start(Monitor& monitor);
  void ListMoves(std::vector<Move>& moves);
  void Make(const Move& move, Monitor& monitor);

  [[nodiscard]] Outcome outcome() const { return outcome_; }
  void Stop() { outcome_ = Outcome::kStopped; }
  // Whether an `assume` has failed, so that no later waiting is the model's fault.
  [[nodiscard]] bool pruned() const { return pruned_; }
  // For a state from which the ranks cannot all finish.
  void ReportDeadlock(bool spinning, Monitor& monitor);

  void MarkMoments(sim::Sketch& sketch) const;
  void AddTo(sim::Sketch& sketch) const;

  [[nodiscard]] const sim::State& state() const { return machine_.state(); }
  void Observe(Rank actor, const sim::Clock& clock) { machine_.Observe(actor, clock); }
  [[nodiscard]] bool IsActive(Rank actor) const { return actors_[actor].status != Status::kIdle; }
  // Whether every access to memory that has yet to begin will come after the moment.
  [[nodiscard]] bool IsBehindAll(sim::Stamp moment, bool in_file) const;
  // The number of the actor's request that the channel completes with, or 0.
  [[nodiscard]] int RequestOf(Rank actor, sim::Channel channel) const;
  // "x[2..4]".
  [[nodiscard]] std::string NameBytes(int variable, ByteRange bytes) const;

 private:
  enum class Status : std::uint8_t {
    kIdle,
    kRunning,
    kAtStep,
    kYielded,
    kInCall,
    kJoining,
    kPruned
  };

  struct Block {
    enum class State : std::uint8_t { kAbsent, kLive, kFreed };

    Parcel contents;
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
  struct Pending {
    const CallSite* call = nullptr;
    std::int64_t id = 0;
    std::int64_t serial = 0;  // within its actor
    std::int64_t index = 0;   // of its call
    Rank actor = 0;
    Label label = 0;
    int request = 0;
    bool receives = false;
    bool begun = false;
    bool enabled = true;        // MPI has to carry it out: see sim/rma/completion.h
    std::uint8_t unlanded = 0;  // a bit for each part
    sim::LockName lock;         // its window and target
    Span target;
    Span destination;
    Parcel data;
    Parcel comparand;
    // A message's destination, what a receive matched, or a collective's root and number.
    Value peer;
    std::int64_t tag = 0;
    sim::Access access;
    sim::Clock past;

    // It lands in parts: each element of a short atomic, each half of a long one, or a whole put.
    [[nodiscard]] int parts() const;
    [[nodiscard]] std::int64_t FirstOf(int part) const { return part * target.count() / parts(); }
    [[nodiscard]] Span Part(int part) const;
  };

  // The parts that ranks have given to one collective call.
  struct Gathering {
    sim::ContextId context = 0;
    std::int64_t number = 0;
    Reduction reduction = Reduction::kNone;
    Scalar scalar = Scalar::kByte;
    std::vector<Parcel> parts;
    std::size_t finished = 0;
  };

  // How a call names one operand to the simulator.
  struct Argument {
    std::int64_t address = 0;
    std::int64_t count = 0;
    Handle type = kNullHandle;
  };

  struct Watched {
    Rank process = 0;
    std::int64_t end = 0;
    Watch watch;
  };

  // What unwinds a run, or a trial of a guard, after a fault.
  struct Unwind {};

  [[nodiscard]] const Program& program() const { return context_->program; }
  [[nodiscard]] Assumptions& assumptions() const { return context_->assumptions; }
  [[nodiscard]] Symmetry& symmetry() const { return context_->assumptions.symmetry; }
  [[nodiscard]] Rank director() const { return static_cast<Rank>(actors_.size() - 1); }
  [[nodiscard]] Rank ProcessOf(Rank actor) const {
    return actor == director() ? 0 : symmetry().RoleOf(actor).process;
  }
  [[nodiscard]] const sim::Clock& ClockOf(Rank actor) const { return state().ranks[actor].clock; }
  [[nodiscard]] Actor& self() { return actors_[current_]; }
  [[nodiscard]] const Instruction& instruction() const { return program().code[label_]; }
  [[nodiscard]] SiteId site() const { return instruction().site; }
  [[nodiscard]] Value Get(Register from) { return self().registers[from]; }
  [[nodiscard]] std::int64_t Plain(Register from) { return symmetry().Plain(Get(from), site()); }
  [[nodiscard]] bool in_bodies() const { return stage_ == Stage::kBodies; }
  void Focus(Rank actor, Label label) { current_ = actor, label_ = label; }

  // world.cc: stages, and the calls to the machine.
  void Settle();
  bool Advance(Rank actor);
  bool LeaveBufferedCalls();
  void NextStage();
  void OpenEverything();
  void CloseEverything();
  void CallOnAllRanks(const std::function<std::optional<Event>(Rank)>& make);
  [[nodiscard]] Event NewEvent(Op op, Form form = Form::kPlain) const;
  void Enter(const Event& event);
  void Leave(const Event& event);
  void Call(const Event& event);
  void BeginCall(Event event);
  [[nodiscard]] bool CanReturn(Rank actor, const Event& call, sim::Buffering buffering);
  [[nodiscard]] sim::Buffering CautiousBuffering(const Event& call) const;
  void Return(Rank actor);
  void NoteUngrantedLocks(std::size_t tolerated);

  // moves.cc
  bool ListChoices(std::vector<Move>& moves);
  void ListStep(Rank actor, std::vector<Move>& moves);
  void ListGrants(std::vector<Move>& moves);
  void Apply(const Move& move);
  void Grant(const Move& move);
  // False if the actor has to stop here until a move lets it go on.
  bool TakeStep();
  void Depend(const Footprint& footprint);
  void RemarkOnOrder(Op op);

  // faults.cc
  void Found(const sim::Finding& finding) override;
  void Unchecked(const sim::Place& place, const std::string& what, bool fatal) override;
  [[nodiscard]] sim::Location Here(std::string statement, std::string detail = {}) const;
  [[nodiscard]] sim::Location Declaration(const Block& block, Rank arena) const;
  [[nodiscard]] std::string StatementName() const;
  void Report(sim::Finding finding, const Loss* loss = nullptr);
  [[noreturn]] void Fail(sim::Kind kind, std::string message, std::string advice);
  void ReportUnwritten(const Span& span);
  [[nodiscard]] std::string Format(const Phrase& phrase);
  [[nodiscard]] sim::Location DescribeWait(Rank actor, bool spinning);

  // interpreter.cc
  void Run(Rank actor);
  void Evaluate(const Instruction& instruction, std::vector<Value>& registers, Label& pc);
  bool Execute(const Instruction& instruction);
  Value Compute(const Instruction& instruction, Value a, Value b);
  Value Offset(const Instruction& instruction, const std::vector<Value>& registers);
  Value Ask(const Instruction& instruction, const std::vector<Value>& registers);
  bool IsTrue(Value value);
  bool IsSpinning();
  bool GuardHolds(Rank actor, Label from, Register fetched, Value value);
  [[nodiscard]] std::int64_t CountChoices();
  void Choose(std::int64_t option);
  void Fork(int team);
  void End();

  // memory.cc
  Pointer PointerIn(Value value);
  Block& BlockOf(Pointer pointer) { return actors_[pointer.arena].blocks[pointer.slot]; }
  Pointer AddressOf(int variable);
  Rank RankIn(Value value, std::int64_t ranks);
  void RequireInside(const Span& span);
  void RequireOwnMemory(const Span& span);
  Span ScalarAt(Value pointer, Scalar scalar);
  Span Resolve(const Operand& operand);
  void RequireWhole(const Contents& contents, ByteRange range);
  Parcel Read(const Span& span);
  Parcel ReadSource(const Operand& operand, const Span& span, std::int64_t count);
  void Write(const Span& span, const Contents& data, std::int64_t from = 0);
  std::span<Cell> Change(Block& block);
  Value Peek(const Span& scalar);
  Value Checked(Value value, const Span& scalar);
  void Poke(const Span& scalar, Value value);
  void EncodeInto(Value value, std::span<Cell> cells);
  [[nodiscard]] Watch WatchOf(Pointer pointer);
  void NoteBuffer(const Span& span, bool writes);
  void NotePoll(const Span& span);
  bool NeedsStep(const Span& span, bool writes);
  void Access(const Span& span, bool writes, std::optional<Value> stored = {});

  // heap.cc
  void Birth(Rank arena, int variable);
  void Death(int variable);
  Value Allocate(int variable, std::int64_t size);
  void Free(Value pointer);
  void Attach(Value pointer, int window, bool attach);
  void Collect();
  void ReportLeak(Rank arena, const Block& block);

  // local_statements.cc
  bool ExecuteCall(const CallSite& call);
  bool Copy(const CallSite& call);
  void Expect(const Span& actual, const Contents& expected);
  bool UseMutex(const CallSite& call);

  // operands.cc
  Argument Name(const Operand& operand, const Span& span, const Contents* data, bool reduces);
  Argument NameBuffer(const Operand& operand, const Span& span, const Contents* data, bool writes,
                      bool reduces = false);
  Pending& AddPending(const CallSite& call, Event& event);
  void FinishPending(Rank actor, int request);
  void FreeTypes();
  [[nodiscard]] Handle WindowHandle(int window) const;
  [[nodiscard]] Handle CommunicatorHandle(int communicator) const;
  [[nodiscard]] Handle FileHandle(int file) const;

  // one_sided.cc
  int WindowOf(Pointer pointer);
  void Issue(const CallSite& call);
  void Synchronise(const CallSite& call);
  void Began(const sim::Access& access, const sim::Past& past, const sim::Holds& holds) override;
  void Completed(sim::Channel channel, sim::Stamp when, const sim::Holds& holds) override;
  void BeginAtTarget(std::size_t position, const sim::Access& access, const sim::Past& past);
  void NoteFetched(const Pending& pending, const Contents& data);
  [[nodiscard]] bool MustWait(std::size_t position, int part) const;
  void NoteRivals(const Pending& pending, int part);
  bool WouldEndWait(const Pending& pending);
  [[nodiscard]] std::optional<Value> Updated(const Pending& pending, std::int64_t element,
                                             Value old);
  void ListLandings(std::vector<Move>& moves);
  void Land(std::size_t position, int part, bool as_move);
  void LandElement(Pending& pending, std::int64_t element, bool as_move);
  Value Reduce(Reduction reduction, Scalar scalar, Value old, Value operand);

  // progress.cc
  [[nodiscard]] bool Enables(const Event& call, const Pending& pending) const;
  void Enable(const Event& call);
  [[nodiscard]] bool HasToLand(const Pending& pending) const;
  void NoteFlush(const Event& call);

  // messages.cc
  [[nodiscard]] sim::Membership MembershipOf(int communicator) const;
  Event MessageEvent(const CallSite& call);
  void Communicate(const CallSite& call);
  void Matched(const sim::Send& send, const sim::Receive& receive) override;
  bool PairForcedMessages();
  void ListMatches(std::vector<Move>& moves);
  void Match(const Move& move);
  [[nodiscard]] Handle RequestIn(Register number);
  void ListPolls(Rank actor, std::vector<Move>& moves);
  void Poll(std::int64_t option);
  [[nodiscard]] Value RankValue(sim::ContextId context, sim::Member member) const;

  // collectives.cc
  void Contribute(const CallSite& call);
  void Deliver(const Pending& pending);
  Parcel Combine(const Gathering& gathering, std::size_t members);

  // files.cc
  bool UseFile(const CallSite& call);
  void BeginInFile(const sim::Access& access, const sim::Past& past);
  void MoveFileData(const Pending& pending, const ByteSet& bytes);
  void ResizeFile(int file, std::int64_t size);

  // fingerprint.cc
  void AddValue(sim::Sketch& sketch, std::uint64_t what, Rank holder, Value value) const;
  std::uint64_t AddContents(sim::Sketch& sketch, std::uint64_t name, Rank holder,
                            const Contents* contents) const;
  void AddActor(sim::Sketch& sketch, Rank actor) const;
  void AddPendingTo(sim::Sketch& sketch, std::size_t position) const;

  Context* context_;
  sim::SteeredMachine machine_;
  std::vector<Actor> actors_;  // as the machine numbers them, and then the director
  std::vector<Pending> pending_;
  std::vector<Gathering> gatherings_;
  std::int64_t next_id_ = 1;
  Stage stage_ = Stage::kGlobals;
  Outcome outcome_ = Outcome::kRunning;
  bool pruned_ = false;

  // These matter only during a move.
  Monitor* monitor_ = nullptr;
  Rank current_ = 0;
  Label label_ = 0;
  bool trying_ = false;
  bool in_step_ = false;
  Few<Watched, 3> watched_;
};

}  // namespace rmacheck::model
