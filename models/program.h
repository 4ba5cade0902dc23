// A compiled model: code for a register machine, and the memory and objects that it names.
// Functions are inlined, so an actor's whole control state is one position in the code.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/arithmetic.h"
#include "models/input.h"
#include "models/syntax/calls.h"
#include "traces/trace.h"

namespace rmacheck::model {

using Register = std::int32_t;
inline constexpr Register kNoRegister = -1;
// What the latest receive or probe found.
inline constexpr Register kStatusSource = 0;
inline constexpr Register kStatusTag = 1;
inline constexpr Register kFirstFreeRegister = 2;

using Label = std::int32_t;  // a position in the code

// The largest block of memory or file, in bytes.
inline constexpr std::int64_t kLargestBlock = std::int64_t{1} << 27;

// The comments use an instruction's members: r for `result`, and n for `number`.
enum class Code : std::uint8_t {
  kConstant,  // r = n
  kMove,      // r = a
  kMe,
  kThread,
  kCompute,    // r = a `operation` b
  kAddress,    // r = the variable n
  kAt,         // r = rank b's copy of a
  kElement,    // r = a + b * n, where b < limit unless that is negative; a + n without b
  kSliceSize,  // r = b - a, where 0 <= a <= b <= limit unless that is negative
  kOwner,      // r = the rank that a points into
  kQuery,      // r = what phrase n asks of the input
  kJump,       // to n
  kJumpIf,
  kJumpUnless,
  kLoopBack,  // a jump that may close a cycle of states
  kIterate,   // an outermost loop, named by this position, begins an iteration
  kNothing,
  kLoad,    // r = the `scalar` at a
  kLength,  // r = the bytes in a's block
  // All above are free of effects.
  kStore,       // b into the `scalar` at a
  kEnterScope,  // of the variable n
  kLeaveScope,
  kAlloc,   // r = a elements of `limit` bytes from the allocation site n, or its freed block b
  kChoose,  // r = one of a up to b, or one of phrase n's values
  kAtomicBegin,
  kAtomicEnd,
  kGuard,       // go back to n unless a
  kFail,        // with phrase n
  kAssume,      // a
  kNote,        // phrase n
  kCall,        // r = call n
  kFork,        // the team n
  kCountFreed,  // r = how many blocks the recycling allocation site n could give out again, or 1
  kProgress,    // a loop without end has come round
  kCrash,
  kClaim,    // a is the cause of claim n, and b its effect
  kInvoke,   // of the operation `limit`, with phrase n's values
  kRespond,  // with a, if that operation has a result
  kEnd,
};

struct Instruction {
  Code code = Code::kNothing;
  Operation operation = Operation::kAdd;
  Scalar scalar = Scalar::kLong;
  // A step, or a fetch, whose guard can be tried before it is taken. A load under such a guard.
  // A choice that may be part of a cycle.
  bool awaits = false;
  Register result = kNoRegister;
  Register a = kNoRegister;
  Register b = kNoRegister;
  SiteId site = 0;
  std::int64_t number = 0;
  std::int64_t limit = -1;
};

// Text with values between its pieces.
struct Phrase {
  std::vector<std::string> pieces = {""};
  std::vector<Register> values;
  std::vector<Scalar> scalars;
  Query query = Query::kGiven;
};

// The data that a call reads or writes.
struct Operand {
  enum class Kind : std::uint8_t { kNone, kValue, kText, kMemory };
  enum class Layout : std::uint8_t { kContiguous, kVector, kIndexed };

  Kind kind = Kind::kNone;
  Layout layout = Layout::kContiguous;
  Scalar scalar = Scalar::kByte;
  Register where = kNoRegister;  // the value, or a pointer
  Register count = kNoRegister;  // of elements, or of a layout's blocks
  std::int64_t scalars_per_element = 1;
  // A vector's block length and stride, or pointers to an index's lengths and displacements.
  Register shape[2] = {kNoRegister, kNoRegister};
  Scalar shape_scalars[2] = {Scalar::kInt, Scalar::kInt};
  std::string text;  // the bytes of Kind::kText, and otherwise its source text
};

struct CallSite {
  Op op = Op::kInit;
  Form form = Form::kPlain;
  Action action = Action::kCall;
  std::int64_t flags = 0;
  Reduction reduction = Reduction::kNone;
  int object = 0;  // the window, communicator or file
  Operand source;
  Operand destination;  // none for a fetch into the result register
  Operand target;       // a flush of one takes its window and rank
  Operand comparand;
  // Without a register, `from` and `receive_tag` are wildcards.
  Register peer = kNoRegister;
  Register from = kNoRegister;
  Register tag = kNoRegister;
  Register receive_tag = kNoRegister;
  // Numbers, a request or a pointer. A group has pairs: a range's ends, or a rank and no register.
  std::vector<Register> arguments;
};

enum class Storage : std::uint8_t { kGlobal, kRank, kThread, kHeap };

// A declared variable, or all the blocks of one `alloc`.
struct Variable {
  std::string name;
  Storage storage = Storage::kRank;
  int slot = 0;
  std::int64_t size = 0;
  std::int64_t element_size = 1;  // for naming its bytes
  std::int64_t address = 0;       // in its rank's memory
  SiteId site = 0;
  int window = -1;
  Rank home = -1;  // the one rank that has it
  bool owned = false;
  bool shared = false;    // every rank may load and store it
  bool recycled = false;  // its freed blocks stay as they are, and are given out again
  bool is_local = false;
  bool holds_mutex = false;
  std::int64_t mutex_bit = 0;  // if it is a single mutex
  Label loop = -1;             // the outermost one around an `alloc`
};

struct Window {
  std::string name;
  bool dynamic = false;
  std::int64_t base = 0;
  std::int64_t size = 0;
  SiteId site = 0;
};

struct Communicator {
  int colour = 0;  // a variable
  SiteId site = 0;
};

struct Team {
  int size = 0;
  Label entry = 0;
  Rank first_rank = 0;
  Rank end_rank = 0;
};

struct Statement {
  Label start = 0;
  int first_line = 0;
  int last_line = 0;
  std::size_t identity = 0;   // shared by the inlined copies of one statement
  bool switched_off = false;  // by a constant condition
};

struct ReachabilityCheck {
  Label mark = 0;
  std::size_t identity = 0;
  SiteId site = 0;
  std::string text;
};

// `whenever CAUSE eventually EFFECT`.
struct Claim {
  Label label = 0;
  std::string cause;
  std::string effect;
};
inline constexpr std::size_t kMostClaims = 64;

// A function of the sequential specification, as code for the director.
struct SpecifiedOperation {
  std::string name;
  Label entry = 0;
  std::vector<Register> parameters;
  Register result = kNoRegister;
};

// The parts of a run, in order. The director runs the first, the third and the last.
enum class Stage : std::uint8_t { kGlobals, kRankVariables, kSetup, kBodies, kClosing, kFinally };
inline constexpr int kStageCount = static_cast<int>(Stage::kFinally) + 1;

struct Parameter {
  std::string name;
  std::int64_t value = 0;
};

struct Program {
  std::string name;
  std::vector<Parameter> parameters;
  TraceInfo info;  // its ranks, threads, byte order and sites
  std::shared_ptr<const Input> input;

  std::vector<Instruction> code;
  Label entries[kStageCount] = {};
  int registers = kFirstFreeRegister;
  std::vector<std::vector<Register>> live;  // before each instruction
  std::vector<Phrase> phrases;
  std::vector<CallSite> calls;

  std::vector<Variable> variables;
  int slots[3] = {};  // by Storage; those of the heap come after
  std::int64_t heap_address = 0;
  std::vector<Window> windows;
  std::vector<Communicator> communicators;  // from 1; 0 is the world
  std::vector<int> files;                   // their variables
  std::vector<Team> teams;

  std::vector<Statement> statements;
  std::vector<ReachabilityCheck> reachability_checks;
  std::optional<Label> properties;  // the director's code that is run in every state
  std::vector<Claim> claims;
  std::vector<SpecifiedOperation> operations;
  std::vector<int> specification;  // its variables

  // What the network promises beyond MPI.
  bool orders_writes = false;
  bool orders_bytes = false;
  bool has_fences = false;  // shmem_fence or shmem_signal

  [[nodiscard]] bool OrdersSomeWrites() const { return orders_writes || has_fences; }
  bool can_crash = false;
  bool has_finally = false;
  bool reads_input = false;
  bool casts_pointers = false;
  bool can_cycle = false;
  std::optional<SiteId> endless_loop;
};

}  // namespace rmacheck::model
