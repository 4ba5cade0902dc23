// Applications of the model's own functions, and of those that are built in.
#include <fmt/format.h>

#include <algorithm>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

constexpr std::size_t kDeepestCalls = 32;

const std::map<std::string, Reduction> kFetches = {
    {"fetch", Reduction::kNoOp},     {"swap", Reduction::kReplace},
    {"cas", Reduction::kNone},       {"fetch_add", Reduction::kSum},
    {"fetch_min", Reduction::kMin},  {"fetch_max", Reduction::kMax},
    {"fetch_and", Reduction::kBand}, {"fetch_or", Reduction::kBor},
    {"fetch_xor", Reduction::kBxor}};

// A `return` of the function that has no value, or null.
const Node* FindBareReturn(const Node& node) {
  if (node.kind == Node::Kind::kReturn) return node[0] ? nullptr : &node;
  if (node.kind == Node::Kind::kThreads) return nullptr;
  for (const Node& child : node.children) {
    if (const Node* found = FindBareReturn(child)) return found;
  }
  return nullptr;
}

}  // namespace

void Compiler::RequireArguments(const Node& node, std::size_t count, std::string_view usage) const {
  if (node.children.size() == count) return;
  Fail(node,
       fmt::format("{} takes {} argument{}, not {}", node.text, count, count == 1 ? "" : "s",
                   node.children.size()),
       fmt::format("write: {}{}", node.text, usage));
}

Term Compiler::CompileApplication(const Node& node) {
  if (const auto function = functions_.find(node.text); function != functions_.end()) {
    return Inline(node, *function->second);
  }
  if (kFetches.contains(node.text)) return CompileFetch(node);
  if (node.text.starts_with("input.")) return CompileQuery(node);
  if (const std::optional<Term> result = CompileBuiltin(node)) return *result;
  std::vector<std::string> known = {"min",   "max",  "abs",      "len",
                                    "owner", "test", "win_test", "waitany"};
  for (const auto& [name, reduction] : kFetches) known.push_back(name);
  for (const auto& [name, function] : functions_) known.push_back(name);
  const CallForm* statement = FindCallForm(node.text);
  Fail(node, fmt::format("there is no function '{}'", node.text),
       statement != nullptr ? statement->Usage() : Suggestion(node.text, known));
}

Term Compiler::Inline(const Node& call, const Node& function) {
  if (declaring_) Fail(call, "this has to be a constant", "a constant cannot call a function");
  if (std::ranges::count(callers_, &function, &Caller::function) > 0) {
    Fail(call, fmt::format("'{}' calls itself", function.text),
         "there is no recursion; use a loop");
  }
  if (callers_.size() == kDeepestCalls) Fail(call, "calls are nested too deeply");
  const std::vector<Node>& parameters = function[0].children;
  RequireArguments(call, parameters.size(),
                   fmt::format("({})", fmt::join(NamesOf(parameters, &Node::text), ", ")));
  const Register result = NewRegister();
  std::vector<Term> arguments;
  for (const Node& argument : call.children) {
    const Node& type = parameters[arguments.size()][0];
    Term value = Compile(argument);
    if (value.is_place() && value.type->kind != Type::Kind::kArray && value.count == kNoRegister &&
        value.is_span()) {
      value = ValueIn(value.where, types_.PointerTo(value.type), &argument);
    }
    arguments.push_back(type ? Narrow(Value(value), ResolveValueType(type)) : Value(value));
  }
  inlined_.insert(&function);
  callers_.push_back({&function, call.at});
  const std::size_t outer_visible = std::exchange(first_visible_scope_, scopes_.size());
  OpenScope(Exit::Kind::kFunction);
  scopes_.back().exit.result =
      ValueIn(result, function[1] ? ResolveValueType(function[1]) : nullptr, &call);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    Declare(parameters[index], {.term = arguments[index]});
  }
  const bool is_operation = EmitInvocation(call, function);
  const Label start = Emit(function, {.code = Code::kConstant, .result = result});
  CompileBlock(function[2]);
  Exit exit = CloseScope(function[2]);
  if (exit.result.type == nullptr) {
    exit.result.type = types_.nothing;
    program_.code[start].code = Code::kNothing;
    program_.code[start].result = kNoRegister;
  } else if (const Node* bare = FindBareReturn(function[2])) {
    Fail(*bare, "this `return` needs a value",
         fmt::format("'{}' returns {}", function.text, exit.result.type->name));
  } else if (function[2].children.empty() || function[2].children.back().kind != Kind::kReturn) {
    Emit({.at = LastOf(function[2])},
         {.code = Code::kFail,
          .number =
              AddPhrase({.pieces = {fmt::format("'{}' ends without a value", function.text)}})});
  }
  for (const Label jump : exit.breaks) Patch(jump);
  if (function[1]) MoveInto(result, Narrow(exit.result, exit.result.type));
  if (is_operation) EmitResponse(function, exit.result);
  first_visible_scope_ = outer_visible;
  callers_.pop_back();
  next_register_ = result + 1;
  return exit.result;
}

std::optional<Term> Compiler::CompileBuiltin(const Node& node) {
  const std::string& name = node.text;
  if (name == "min" || name == "max") {
    RequireArguments(node, 2, "(A, B)");
    const Term left = Value(node[0]);
    return Combine(node, name, left, Value(node[1]));
  }
  if (name == "abs") {
    RequireArguments(node, 1, "(X)");
    const Term value = Value(node[0]);
    return Combine(node, "max", value, Combine(node, "-", Number(node, 0), value));
  }
  if (name == "len") {
    RequireArguments(node, 1, "(ARRAY)");
    const Term place = Compile(node[0]);
    if (place.count != kNoRegister) return ValueIn(place.count, types_.integer);
    if (place.type->kind != Type::Kind::kArray)
      Fail(node[0], "expected an array, a slice or a file");
    return Number(node, place.type->length);
  }
  if (name == "owner") {
    RequireArguments(node, 1, "(POINTER)");
    return EmitValue(node, types_.integer,
                     {.code = Code::kOwner, .a = Pointee(node, Value(node[0])).where});
  }
  if (name == "win_test") {
    if (node.children.size() > 1) RequireArguments(node, 1, "([WINDOW])");
    const int window = WindowNamed(node.children.empty() ? Node{.at = node.at} : node[0], false);
    return EmitCall(node, {.op = Op::kWinTest, .action = Action::kPoll, .object = window},
                    types_.integer);
  }
  if (name == "waitany") return CompileWaitAny(node);
  if (name != "test") return std::nullopt;
  RequireArguments(node, 1, "(REQUEST)");
  const Term done = EmitCall(
      node, {.op = Op::kTest, .action = Action::kPoll, .arguments = {InRegister(Integer(node[0]))}},
      types_.integer);
  const Label over = JumpUnless(node, done);
  if (Find(node[0], Symbol::Kind::kTerm) == nullptr)
    Assign(node[0], [&] { return Number(node, 0); });
  Patch(over);
  return done;
}

Term Compiler::CompileQuery(const Node& node) {
  const auto form = std::ranges::find(QueryForms(), node.text, &QueryForm::name);
  if (form == QueryForms().end()) {
    Fail(node, fmt::format("there is no '{}'", node.text),
         Suggestion(node.text, NamesOf(QueryForms(), &QueryForm::name)));
  }
  RequireArguments(node, form->arguments.size(), form->usage);
  program_.reads_input = true;
  Phrase phrase{.query = form->query};
  std::vector<Term> arguments;
  for (std::size_t index = 0; index < node.children.size(); ++index) {
    if (form->arguments[index] == 'n') {
      arguments.push_back(Integer(node[index]));
    } else if (node[index].kind == Kind::kString) {
      phrase.pieces[0] = node[index].text;
    } else {
      Fail(node[index], "expected a string");
    }
  }
  if (std::ranges::all_of(arguments, &Term::is_constant)) {
    std::vector<std::int64_t> numbers(arguments.size());
    std::ranges::transform(arguments, numbers.begin(), &Term::constant);
    try {
      return Number(node, program_.input->Answer(form->query, numbers, phrase.pieces[0]));
    } catch (const std::out_of_range& error) {
      // In code, it is a fault only if it is reached.
      if (declaring_ && !switched_off_) Fail(node, error.what());
    }
  }
  for (const Term& argument : arguments) phrase.values.push_back(InRegister(argument));
  return EmitValue(node, types_.Number(Scalar::kLong),
                   {.code = Code::kQuery, .number = AddPhrase(std::move(phrase))});
}

Term Compiler::CompileFetch(const Node& node) {
  CallSite call{.op = node.text == "cas" ? Op::kCompareAndSwap : Op::kFetchAndOp,
                .reduction = kFetches.at(node.text)};
  if (node.text == "cas") {
    RequireArguments(node, 3, "(TARGET @ RANK, EXPECTED, NEW)");
  } else if (node.text == "fetch") {
    RequireArguments(node, 1, "(TARGET @ RANK)");
  } else {
    RequireArguments(node, 2, "(TARGET @ RANK, VALUE)");
  }
  const Term target = Compile(node[0]);
  RequireTarget(target);
  if (target.is_span())
    Fail(node[0], fmt::format("{} acts on one element", node.text), "name one, as in x[0]");
  call.target = MemoryOperand(target);
  if (node.children.size() == 3) call.comparand = SourceOperand(Value(node[1]), &target);
  if (node.children.size() > 1) call.source = SourceOperand(Value(node.children.back()), &target);
  const Term result = EmitCall(node, call, target.type);
  EmitCall(node, {.op = Op::kWinFlushLocal, .target = call.target}, nullptr);
  return result;
}

}  // namespace rmacheck::model
