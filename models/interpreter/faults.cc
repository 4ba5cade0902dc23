// The findings that come from the model's own code, and the words for them.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"
#include "sim/core/deadlock.h"
#include "sim/rma/pending.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::size_t kMostRanksNamed = 16;

// Whether the run still means something afterwards.
bool IsSurvivable(const sim::Finding& finding) {
  return finding.severity == sim::Severity::kWarning || finding.kind == Kind::kDoubleFree ||
         finding.kind == Kind::kLeak || finding.kind == Kind::kUninitialisedRead ||
         finding.kind == Kind::kCorruption;
}

std::string StatementName(Interpreter& vm) {
  switch (vm.instruction().code) {
    case Code::kLoad:
      return "load";
    case Code::kStore:
      return "store";
    case Code::kAlloc:
      return "alloc";
    case Code::kFail:
      return vm.in_property ? "invariant" : "assert";
    case Code::kAtomicBegin:
      return "await";
    case Code::kClaim:
      return "whenever";
    case Code::kInvoke:
    case Code::kRespond:
      return "operation";
    case Code::kFork:
      return "threads";
    case Code::kCall:
      break;
    default:
      return "expression";
  }
  const CallSite& call = vm.program.calls[vm.instruction().number];
  if (call.action == Action::kCopy) return "copy";
  if (call.action == Action::kExpect) return "expect";
  if (call.action == Action::kForget) return "forget";
  if (call.op == Op::kAcquire) return "mutex_lock";
  return call.op == Op::kRelease ? "mutex_unlock" : ProgramName(call.op, call.form);
}

sim::Location Here(Interpreter& vm, std::string statement, std::string detail = {}) {
  sim::CallInstance place = vm.state.ranks[vm.current == vm.director ? 0 : vm.current].place;
  place.site = vm.site();
  place.op = Op::kFault;
  place.form = Form::kPlain;
  return {place, std::move(detail), std::move(statement)};
}

sim::Location DescribeWait(Interpreter& vm, Rank number, bool spinning) {
  const Actor& actor = vm.actors[number];
  const bool past_it = actor.status == Status::kInCall || actor.status == Status::kJoining;
  vm.Focus(number, actor.pc - (past_it ? 1 : 0));
  if (actor.status == Status::kYielded) return Here(vm, "loop", "goes round for ever");
  if (actor.status == Status::kJoining) return Here(vm, "threads", "waits for its threads");
  const bool fetching =
      actor.blocked_by != 0 && vm.label > 0 && vm.program.code[vm.label - 1].awaits;
  if (fetching || vm.instruction().awaits)
    return Here(vm, "await", "waits for a value that nothing will write");
  return Here(vm, StatementName(vm),
              spinning ? "waits, or is repeated, for ever" : "waits for ever");
}

}  // namespace

void Interpreter::Found(const sim::Finding& finding) {
  if (model.outcome == Outcome::kStopped) return;
  monitor.Found(finding, false, nullptr);
  if (!IsSurvivable(finding)) model.Stop();
}

void Interpreter::Unchecked(const sim::CallInstance& place, const std::string& what, bool fatal) {
  if (!fatal || model.outcome == Outcome::kStopped) return;
  monitor.Found({.kind = Kind::kAssertion,
                 .message = "a call cannot be carried out: " + what.substr(what.find(" as ") + 4),
                 .advice = "check its arguments",
                 .sides = {{place}}},
                true, nullptr);
  model.Stop();
}

sim::Location Declaration(Interpreter& vm, const Block& block, Rank arena) {
  const Variable& variable = vm.program.variables[block.variable];
  const bool allocated = variable.storage == Storage::kHeap;
  sim::CallInstance place = vm.state.ranks[arena == vm.director ? 0 : arena].place;
  place.site = variable.site;
  place.op = Op::kFault;
  return {place,
          fmt::format("{} `{}`, of {} bytes", allocated ? "allocated" : "declared", variable.name,
                      block.size),
          allocated                                                    ? "alloc"
          : variable.window >= 0                                       ? "window"
          : variable.storage == Storage::kGlobal && !variable.is_local ? "global"
                                                                       : "var"};
}

void Report(Interpreter& vm, sim::Finding finding, const Loss* loss) {
  if (vm.trying) throw Unwind();
  if (finding.sides.empty()) finding.sides = {Here(vm, StatementName(vm))};
  vm.monitor.Found(finding, true, loss);
}

[[noreturn]] void Fail(Interpreter& vm, sim::Kind kind, std::string message, std::string advice) {
  Report(vm, {.kind = kind, .message = std::move(message), .advice = std::move(advice)});
  throw Unwind();
}

std::string NameBytes(const Program& program, int index, ByteRange bytes) {
  const Variable& variable = program.variables[index];
  const std::int64_t unit = variable.element_size;
  if (unit == 0) return variable.name;
  const std::int64_t first = bytes.begin / unit;
  const std::int64_t end = (bytes.end + unit - 1) / unit;
  return end == first + 1 ? fmt::format("{}[{}]", variable.name, first)
                          : fmt::format("{}[{}..{}]", variable.name, first, end);
}

void GiveName(Interpreter& vm, Pointer block, ByteRange bytes, Event& event) {
  if (vm.context.journal == nullptr) return;
  event.details = std::make_shared<Details>(
      Details{.text = NameBytes(vm.program, vm.BlockOf(block).variable, bytes)});
}

void ReportUnwritten(Interpreter& vm, const Span& span) {
  if (!span.exists()) {
    return Report(vm, {.kind = Kind::kUninitialisedRead,
                       .message = "data is combined that nothing ever wrote",
                       .advice = "give the buffer a value before the call"});
  }
  const Block& block = vm.BlockOf(span.start);
  const Loss loss{block.variable, {span.start.offset, span.start.offset + span.size}};
  Report(vm,
         {.kind = Kind::kUninitialisedRead,
          .message = fmt::format("`{}` is read, but nothing ever wrote it",
                                 NameBytes(vm.program, block.variable, loss.bytes)),
          .advice = "give it a value first; a transfer from memory that was never written leaves "
                    "its destination so too",
          .context = {Declaration(vm, block, span.start.arena)}},
         &loss);
}

std::string Format(Interpreter& vm, const Phrase& phrase) {
  std::string text = phrase.pieces[0];
  for (std::size_t index = 0; index < phrase.values.size(); ++index) {
    const Value value = vm.Get(phrase.values[index]);
    if (value.tag == Tag::kPointer) {
      const Pointer pointer = PointerIn(vm, value);
      text += fmt::format(
          "&{} @ {}",
          NameBytes(vm.program, vm.BlockOf(pointer).variable, {pointer.offset, pointer.offset + 1}),
          vm.ProcessOf(pointer.arena));
    } else if (phrase.scalars[index] == Scalar::kDouble) {
      text += fmt::format("{:.5g}", std::bit_cast<double>(value.bits));
    } else {
      text += phrase.scalars[index] == Scalar::kPointer ? "null" : std::to_string(value.bits);
    }
    text += phrase.pieces[index + 1];
  }
  return text;
}

void ReportLasso(Interpreter& vm, const Lasso& lasso) {
  sim::Finding finding{.kind = Kind::kDeadlock};
  if (lasso.claim != nullptr) {
    vm.Focus(vm.director, lasso.claim->label);
    finding.sides = {Here(vm, "whenever")};
    finding.message = fmt::format("{} holds, but on a fair schedule {} never follows",
                                  lasso.claim->cause, lasso.claim->effect);
  } else {
    finding.sides = {DescribeWait(vm, lasso.starved, true)};
    finding.sides[0].detail = "waits, or is repeated, for ever";
    finding.message =
        fmt::format(lasso.is_trap ? fmt::runtime("{} can be stuck for ever while others go on")
                                  : fmt::runtime("{} can starve on a fair schedule"),
                    finding.sides[0].place.who());
  }
  finding.advice = lasso.is_trap
                       ? "from this state on, no schedule lets it get further"
                       : "serve the ranks in the order that they come, or bound how often "
                         "one can be overtaken or has to try again";
  finding.notes = {{"the witness ends with one round of a cycle, and marks where that begins"}};
  vm.monitor.Found(finding, true, nullptr);
}

void ReportDeadlock(Interpreter& vm, bool spinning) {
  std::vector<sim::RankStatus> statuses(vm.director);
  bool only_calls = !spinning;
  for (Rank number = 0; number < vm.director; ++number) {
    const Actor& actor = vm.actors[number];
    statuses[number] = {actor.status == Status::kInCall ? &actor.call : nullptr,
                        !vm.model.IsActive(number)};
    only_calls &=
        !vm.model.IsActive(number) || (actor.status == Status::kInCall && actor.blocked_by == 0);
  }
  if (const auto finding = only_calls ? sim::FindDeadlock(vm.machine, statuses) : std::nullopt) {
    return vm.monitor.Found(*finding, false, nullptr);
  }
  sim::Finding finding{
      .kind = Kind::kDeadlock,
      .advice = spinning ? "from this state on, no schedule lets all ranks finish; make sure that "
                           "what a loop waits for still happens"
                         : "make sure that what each of them waits for happens on every path"};
  std::size_t count = 0;
  for (Rank number = 0; number <= vm.director; ++number) {
    if (!vm.model.IsActive(number) || vm.actors[number].status == Status::kJoining) continue;
    if (++count <= kMostRanksNamed) finding.sides.push_back(DescribeWait(vm, number, spinning));
  }
  finding.message = fmt::format(
      "{} can {} for ever",
      count == 1
          ? finding.sides[0].place.who()
          : fmt::format("{} {}", count, vm.program.teams.empty() ? "ranks" : "ranks or threads"),
      spinning ? "spin or wait" : "wait");
  for (const Pending& pending : vm.pending) {
    if (pending.unlanded == 0 || HasToLand(vm, pending) || !pending.access.kind.writes ||
        finding.context.size() == kMostRanksNamed)
      continue;
    finding.context.push_back({pending.access.place, std::string(sim::kNeverFlushed)});
    finding.advice = sim::kFlushBeforeWaiting;
  }
  vm.monitor.Found(finding, true, nullptr);
}

}  // namespace rmacheck::model
