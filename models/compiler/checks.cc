// Waiting, asserting, and the messages that go with them.
#include <fmt/core.h>

#include <algorithm>

#include "models/compiler/compiler.h"
#include "models/syntax/parser.h"

namespace rmacheck::model {
namespace {

bool HasEffect(const Instruction& instruction) { return instruction.code > Code::kLength; }

// Whether the code makes one fetch with its flush, which can be held back until it would succeed:
// all else has to give the same each time round.
Instruction* OnlyFetch(const Program& program, std::span<Instruction> code, Register assigned) {
  Instruction* fetch = nullptr;
  for (Instruction& instruction : code) {
    if (instruction.code == Code::kCall) {
      const CallSite& call = program.calls[instruction.number];
      if (fetch == &instruction - 1 && call.op == Op::kWinFlushLocal) continue;
      if (fetch != nullptr || instruction.result == kNoRegister || call.form != Form::kPlain ||
          FamilyOf(call.op) != Family::kOneSided || call.source.where == assigned ||
          call.comparand.where == assigned) {
        return nullptr;
      }
      fetch = &instruction;
    }
    const bool reads_result =
        fetch == nullptr && (instruction.a == assigned || instruction.b == assigned);
    const bool loops = instruction.code == Code::kLoopBack ||
                       (instruction.code == Code::kJump &&
                        instruction.number <= &instruction - program.code.data());
    if ((instruction.code >= Code::kLoad && fetch != &instruction) || reads_result || loops) {
      return nullptr;
    }
  }
  return fetch;
}

}  // namespace

void Compiler::CompileAtomic(const Node& node) {
  if (!in_atomic()) atomic_start_ = here();
  Emit(node, {.code = Code::kAtomicBegin});
  OpenScope();
  scopes_.back().atomic = true;
  CompileBlock(node[0]);
  CloseScope(node);
}

void Compiler::CompileAwait(const Node& node, const std::function<Term()>& condition,
                            Register assigned) {
  if (stage_ != Stage::kBodies) Fail(node, "only a rank can wait");
  const bool nested = in_atomic();
  const Label start = Emit(node, {.code = Code::kNothing});
  ++cycles_;
  const Register holds = InRegister(condition());
  --cycles_;
  const Label guard = Emit(node, {.code = Code::kGuard, .a = holds, .number = start});
  const Label first = nested ? atomic_start_ : start;
  const std::span code(program_.code.data() + first + 1, guard - first - 1);
  const bool reads_result =
      !nested && assigned != kNoRegister &&
      std::any_of(
          code.begin(), std::ranges::find(code, assigned, &Instruction::result),
          [&](const Instruction& each) { return each.a == assigned || each.b == assigned; });
  if (std::ranges::none_of(code, HasEffect) && !reads_result) {
    program_.code[first].code = Code::kAtomicBegin;
    program_.code[first].awaits = true;
    program_.code[first].site = program_.code[guard].site;
    for (Instruction& instruction : code) instruction.awaits = instruction.code == Code::kLoad;
    if (!nested) Emit(node, {.code = Code::kAtomicEnd});
  } else if (nested) {
    Fail(node, "within `atomic`, `await` comes before all that has an effect, and has none itself");
  } else if (Instruction* fetch =
                 OnlyFetch(program_, code, assigned == kNoRegister ? -2 : assigned);
             fetch != nullptr && !in_thread_) {
    // A thread's fetch is not held back, as its peers' flushes and atomics would wait for it.
    fetch->awaits = true;
    // One that changes memory goes round again.
    program_.can_cycle |= program_.calls[fetch->number].reduction != Reduction::kNoOp;
  } else {
    program_.can_cycle = true;
  }
}

int Compiler::AddPhrase(Phrase phrase) {
  program_.phrases.push_back(std::move(phrase));
  return static_cast<int>(program_.phrases.size() - 1);
}

void Compiler::AddToPhrase(Phrase& phrase, const Term& value) {
  phrase.values.push_back(InRegister(value));
  phrase.scalars.push_back(value.type->scalar);
  phrase.pieces.emplace_back();
}

// "{x}" stands for the value of x, and "{{" for a brace.
int Compiler::CompileMessage(const Node& message) {
  Phrase phrase;
  const std::string& text = message.text;
  std::size_t in_source = message.at.begin;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool doubled = (text[at] == '{' || text[at] == '}') && text[at + 1] == text[at];
    if (text[at] != '{' || doubled) {
      phrase.pieces.back() += text[at];
      at += doubled ? 1 : 0;
      continue;
    }
    const std::size_t end = text.find('}', at);
    const std::string braced = text.substr(at, end == std::string::npos ? end : end + 1 - at);
    in_source = source_.text().find(braced, in_source);
    if (end == std::string::npos || in_source >= message.at.end) {
      Fail(message, "a '{' in a message needs a value and a '}'",
           "write '{{' for the brace itself");
    }
    const Node expression =
        ParseExpression(source_, {in_source + 1, in_source + braced.size() - 1});
    AddToPhrase(phrase, Value(expression));
    at = end;
  }
  return AddPhrase(std::move(phrase));
}

void Compiler::CompileAssert(const Node& node) {
  const Node& claim = node[0];
  if (!node[1] && claim.kind == Kind::kBinary && claim.text == "&&") {
    // One by one, so that the finding names the part that is false.
    for (const Node& part : claim.children) {
      CompileAssert({.kind = Kind::kAssert, .at = node.at, .children = {part, {}}});
    }
    return;
  }
  const bool compares = claim.kind == Kind::kBinary &&
                        (claim.text.ends_with('=') || claim.text == "<" || claim.text == ">");
  std::vector<Term> sides;
  if (compares) {
    const auto [left, right] = CompileSides(claim);
    sides = {left, right};
  }
  const Term holds = compares ? Combine(claim, claim.text, sides[0], sides[1]) : Condition(claim);
  const Label over = Emit(node, {.code = Code::kJumpIf, .a = InRegister(holds)});
  Phrase phrase{.pieces = {fmt::format("`{}` is false", source_.Quote(claim.at))}};
  const char* joint = ": ";
  for (const Term& side : node[1] ? std::vector<Term>() : sides) {
    if (side.node->kind == Kind::kInteger || side.node->kind == Kind::kReal ||
        side.type->kind == Type::Kind::kPointer)
      continue;
    phrase.pieces.back() +=
        fmt::format("{}{} is ", std::exchange(joint, " and "), source_.Quote(side.node->at));
    AddToPhrase(phrase, side);
  }
  Emit(node,
       {.code = Code::kFail, .number = node[1] ? CompileMessage(node[1]) : AddPhrase(phrase)});
  Patch(over);
}

void Compiler::CompileReachable(const Node& node) {
  const Label over = JumpUnless(node, node[0] ? Condition(node[0]) : Number(node, 1));
  const Label mark = Emit(node, {.code = Code::kNothing});
  Patch(over);
  if (switched_off_) return;
  program_.reachability_checks.push_back(
      {mark, node.at.begin, SiteOf(node.at), node[0] ? source_.Quote(node[0].at) : ""});
}

}  // namespace rmacheck::model
