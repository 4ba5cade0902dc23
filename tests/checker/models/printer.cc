#include "tests/checker/models/printer.h"

#include <fmt/format.h>

namespace rmacheck::sample {
namespace {

constexpr const char* kCellNames[] = {"x", "y",   "a", "b", "who", "slot", "box",         "*p",
                                      "v", "out", "t", "g", "h",   "m",    "global_mutex"};
constexpr const char* kOperatorNames[] = {"", "no_op", "sum", "max", "replace"};
constexpr const char* kFetchNames[] = {"", "fetch", "fetch_add", "fetch_max", "swap", "cas"};

class Printer {
 public:
  Printer(const Sample& sample, const Truth& truth, bool has_arrays)
      : sample_(sample), truth_(truth), has_arrays_(has_arrays) {}

  std::string Run() {
    Line("ranks {}", sample_.ranks);
    for (const Cell cell : {kX, kY, kA, kB})
      Line("window {}: int{} = 0", kCellNames[cell], has_arrays_ ? "[ranks]" : "");
    Line("window who: int = -1");
    if (sample_.has_pointers) Line("window slot: *int = null on rank 0");
    if (sample_.has_box) Line("window box: int = 0 on rank 0 owned");
    for (const Cell cell : {kShared, kOut, kBuffer}) Line("var {}: int = 0", Name(cell));
    for (const Cell cell : {kG, kH}) Line("global {}: int = 0", Name(cell));
    Line("mutex m");
    Line("global global_mutex: mutex");
    for (body_ = 0; body_ < std::ssize(sample_.bodies); ++body_) PrintBody(sample_.bodies[body_]);
    PrintFinally();
    return text_;
  }

 private:
  template <typename... Arguments>
  void Line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const std::string line = fmt::format(format, std::forward<Arguments>(arguments)...);
    depth_ -= line.starts_with('}') ? 1 : 0;
    text_ += std::string(2 * depth_, ' ') + line + "\n";
    depth_ += line.ends_with('{') ? 1 : 0;
  }

  [[nodiscard]] std::string Own(const char* name) const {
    return fmt::format("{}{}", name, in_thread_ ? "2" : "");
  }
  [[nodiscard]] std::string Name(Cell cell, const std::string& rank = "me") const {
    if (has_arrays_ && cell <= kB) return fmt::format("{}[{}]", kCellNames[cell], rank);
    return cell == kBuffer ? Own("t") : kCellNames[cell];
  }

  [[nodiscard]] std::string Text(Operand operand, Cell cell = kNoCell) const {
    if (cell == kSlot) return operand.term == Term::kOwnBlock ? "mine" : "null";
    const std::string texts[] = {std::to_string(operand.constant),
                                 Own("r"),
                                 Own("r") + " + 1",
                                 "me",
                                 "((me + 1) % ranks)",
                                 Own("k"),
                                 "",
                                 "any"};
    return texts[static_cast<int>(operand.term)];
  }

  [[nodiscard]] std::string Condition(const Statement& statement, const std::string& r) const {
    const std::string texts[] = {fmt::format("{} == {}", r, statement.number),
                                 fmt::format("{} != {}", r, statement.number), Own("k") + " != -1",
                                 Own("k") + " == me", "p != null"};
    return texts[static_cast<int>(statement.test)];
  }

  [[nodiscard]] std::string Target(const Statement& call) const {
    if (call.cell == kHeap || call.cell == kBox || call.cell == kSlot) return Name(call.cell);
    return Name(call.cell, Text(call.peer)) + " @ " + Text(call.peer);
  }

  [[nodiscard]] std::string Fetch(const Statement& call) const {
    const int op = static_cast<int>(call.op);
    std::string arguments = Target(call);
    if (call.op == Operator::kCas) arguments += ", " + Text({.constant = call.number}, call.cell);
    if (call.op != Operator::kNoOp) arguments += ", " + Text(call.value, call.cell);
    if (call.buffer == kNoCell) {
      const char* result = call.cell == kWho ? "k" : call.cell == kSlot ? "p" : "r";
      return fmt::format("{} = {}({})", Own(result), kFetchNames[op], arguments);
    }
    if (call.op == Operator::kCas)
      return fmt::format("compare_and_swap {} <- {}", Name(call.buffer), arguments);
    return fmt::format("fetch_and_op {} <- {} with {}", Name(call.buffer), arguments,
                       kOperatorNames[op]);
  }

  [[nodiscard]] std::string Call(const Statement& call) const {
    const std::string peer = Text(call.peer);
    const std::string to = call.peer.term == Term::kAny ? "_all" : " " + peer;
    const std::string source = call.buffer == kNoCell ? Text(call.value) : Name(call.buffer);
    const std::string tag = call.number < 0 ? "any" : std::to_string(call.number);
    const std::string request =
        call.request ? Own("q") + (call.verb < Verb::kSend ? " = r" : " = i") : "";
    switch (call.verb) {
      case Verb::kPut:
        return fmt::format("{}put {} <- {}", request, Target(call), source);
      case Verb::kGet:
        return fmt::format("{}get {} <- {}", request, source, Target(call));
      case Verb::kAccumulate:
        return fmt::format("accumulate {} <- {} with {}", Target(call), source,
                           kOperatorNames[static_cast<int>(call.op)]);
      case Verb::kFetch:
        return Fetch(call);
      case Verb::kLock:
        return (call.peer.term == Term::kAny ? "lock"
                : call.strong                ? "lock exclusive"
                                             : "lock shared") +
               to;
      case Verb::kUnlock:
        return "unlock" + to;
      case Verb::kFlush:
        return "flush" + to;
      case Verb::kFlushLocal:
        return "flush_local" + to;
      case Verb::kFence:
        return "fence";
      case Verb::kSend:
        return fmt::format("{}{}send {} to {} tag {}", request, call.strong ? "s" : "", source,
                           peer, tag);
      case Verb::kReceive:
        return fmt::format("{}recv {} from {} tag {}", call.request ? request : Own("k") + " = ",
                           Name(kBuffer), peer, tag);
      case Verb::kWait:
        return "wait " + Own("q");
      case Verb::kTest:
        return fmt::format("{} = test({})", Own("r"), Own("q"));
      case Verb::kBarrier:
        return "barrier";
      default:
        return "bcast t root " + peer;
    }
  }

  [[nodiscard]] std::string Simple(const Statement& statement) const {
    switch (statement.verb) {
      case Verb::kChoose:
        return Own("r") + " = choose 0..2";
      case Verb::kAssume:
        return "assume " + Condition(statement, Own("r"));
      case Verb::kAssert:
        return "assert " + Condition(statement, Own("r"));
      case Verb::kLoad:
        return Own("r") + " = " + Name(statement.cell);
      case Verb::kStore:
        return Name(statement.cell) + " = " + Text(statement.value);
      case Verb::kAdd:
        return Name(statement.cell) + " += 1";
      case Verb::kMutexLock:
        return "mutex_lock " + Name(statement.cell);
      case Verb::kMutexUnlock:
        return "mutex_unlock " + Name(statement.cell);
      case Verb::kFree:
        return statement.cell == kBox ? "free box" : "free p";
      default:
        return Call(statement);
    }
  }

  void DeclareRegisters() {
    Line("let {} = 0", Own("r"));
    Line("let {} = -1", Own("k"));
    Line("let {} = 0", Own("q"));
  }

  void RequireExactly(const std::vector<std::string>& cases) {
    if (!truth_.faults.empty()) return;
    for (const std::string& each : cases) Line("reachable {}", each);
    Line("let known = false");
    for (const std::string& each : cases) Line("if {} {{ known = true }}", each);
    Line("assert known");
  }

  void RequireResults(int end) {
    std::vector<std::string> cases;
    if (const auto found = truth_.results.find({body_, end}); found != truth_.results.end()) {
      for (const int value : found->second)
        cases.push_back(fmt::format("{} == {}", Own("r"), value));
    }
    RequireExactly(cases);
  }

  void PrintBody(const Body& body) {
    Line("rank {}..{} {{", body.first_rank, body.end_rank);
    DeclareRegisters();
    if (sample_.has_pointers) Line("let p: *int = null");
    std::vector<Verb> open;
    for (int pc = 0; pc < std::ssize(body.code); ++pc) {
      const Statement& statement = body.code[pc];
      if (statement.verb == Verb::kLoop && statement.strong) {
        Line("{} until {}", Simple(body.code[pc + 1]), Condition(body.code[pc + 2], Own("r")));
        pc += 2;
      } else if (Opens(statement.verb)) {
        open.push_back(statement.verb);
        Open(statement);
      } else if (Closes(statement.verb)) {
        if (open.back() == Verb::kLoop) Line("if {} {{ break }}", Condition(statement, Own("r")));
        if (open.back() == Verb::kThreads) RequireResults(pc);
        in_thread_ &= open.back() != Verb::kThreads;
        open.pop_back();
        Line("}}");
      } else if (statement.verb == Verb::kAllocate) {
        Line("let mine = alloc int exposed");
        Line("*mine = 1");
      } else {
        Line("{}", Simple(statement));
      }
    }
    Line("out = r");
    RequireResults(static_cast<int>(body.code.size()));
    Line("}}");
  }

  void Open(const Statement& statement) {
    if (statement.verb == Verb::kIf) return Line("if {} {{", Condition(statement, Own("r")));
    if (statement.verb == Verb::kLoop) return Line("loop {{");
    Line("threads {} {{", statement.number);
    in_thread_ = true;
    DeclareRegisters();
    Line("var t2: int = 0");
  }

  [[nodiscard]] std::string Final(Place place) const {
    return Name(place.cell, std::to_string(place.rank)) +
           (IsGlobal(place.cell) ? "" : fmt::format(" @ {}", place.rank));
  }

  // A cell that ends the same in every run is checked once, to keep the text short.
  void PrintFinally() {
    Line("finally {{");
    for (const Statement& check : sample_.finally)
      Line("assert {}", Condition(check, Final({0, check.cell})));
    const std::vector<Place> places = Observed(sample_);
    std::vector<std::string> cases(truth_.finals.size(), "true");
    for (std::size_t index = 0; index < places.size() && truth_.faults.empty(); ++index) {
      std::set<int> values;
      for (const std::vector<int>& state : truth_.finals) values.insert(state[index]);
      if (values.size() == 1) Line("assert {} == {}", Final(places[index]), *values.begin());
      if (values.size() < 2) continue;
      auto text = cases.begin();
      for (const std::vector<int>& state : truth_.finals)
        *text++ += fmt::format(" && {} == {}", Final(places[index]), state[index]);
    }
    RequireExactly(cases);
    Line("}}");
  }

  const Sample& sample_;
  const Truth& truth_;
  bool has_arrays_;
  std::string text_;
  std::size_t depth_ = 0;
  int body_ = 0;
  bool in_thread_ = false;
};

}  // namespace

std::string Print(const Sample& sample, const Truth& truth, bool has_arrays) {
  return Printer(sample, truth, has_arrays).Run();
}

}  // namespace rmacheck::sample
