#include <fmt/format.h>

#include <algorithm>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

constexpr std::int64_t kMostActors = 4096;
constexpr std::int64_t kFirstAddress = 0x1000;
constexpr std::int64_t kAlignment = 8;
// A datatype that ends this close to the next block would look like an overrun.
constexpr std::int64_t kGap = 16;
constexpr int kMostMutexBits = 62;

}  // namespace

void Compiler::DeclareAll(const Node& model) {
  for (const Node& node : model.children) {
    if (node.kind == Kind::kFunction && !functions_.try_emplace(node.text, &node).second) {
      Fail(node, fmt::format("the function '{}' is defined twice", node.text));
    }
    if (node.kind != Kind::kStruct) continue;
    if (types_.Find(node.text) != nullptr)
      Fail(node, fmt::format("'{}' is a type already", node.text));
    types_.NewStruct(node.text);
  }
  for (const Node& node : model.children) {
    switch (node.kind) {
      case Kind::kParam:
      case Kind::kConst:
        DeclareConstant(node);
        break;
      case Kind::kRanks:
        DeclareRanks(node);
        break;
      case Kind::kBigEndian:
        program_.info.big_endian = ConstantTerm(node[0]).constant != 0;
        break;
      case Kind::kStruct:
        DeclareStruct(node);
        break;
      case Kind::kWindow:
      case Kind::kVar:
      case Kind::kGlobal:
        DeclareMemory(node);
        break;
      case Kind::kFile:
        DeclareFile(node);
        break;
      case Kind::kNetwork:
        (node.text == "writes" ? program_.orders_writes : program_.orders_bytes) = true;
        break;
      case Kind::kSpecification:
        DeclareSpecification(node);
        break;
      case Kind::kFinally:
        program_.has_finally = true;
        break;
      case Kind::kComm:
        Declare(node, {.kind = Symbol::Kind::kCommunicator,
                       .index = static_cast<int>(program_.communicators.size())});
        program_.communicators.push_back(
            {AddVariable(node, types_.Number(Scalar::kLong), Storage::kRank), SiteOf(node.at)});
        break;
      default:
        break;
    }
  }
  RequireKnownDefinitions();
  if (program_.info.ranks == 0) {
    source_.Fail({}, "the model does not say how many ranks it has", "add a line such as: ranks 2");
  }
  if (std::ranges::count(model.children, Kind::kBody, &Node::kind) == 0) {
    source_.Fail({}, "no rank has anything to do", "add a block: each rank { }");
  }
}

void Compiler::DeclareConstant(const Node& node) {
  Term value = ConstantTerm(node[0]);
  if (node.kind == Kind::kParam) {
    if (!value.type->is_integer()) Fail(node[0], "a parameter is an integer");
    if (const auto given = definitions_.find(node.text); given != definitions_.end()) {
      const Type* type = value.type;
      value = Number(node, given->second);
      if (Wrap(value.constant, type->scalar) == value.constant) value.type = type;
    }
    program_.parameters.push_back({node.text, value.constant});
  }
  Declare(node, {.term = value});
}

void Compiler::RequireKnownDefinitions() const {
  const std::vector<std::string> names = NamesOf(program_.parameters, &Parameter::name);
  for (const auto& [name, value] : definitions_) {
    if (std::ranges::count(names, name) > 0) continue;
    const std::string suggestion = Suggestion(name, names);
    throw InputError(fmt::format(
        "{}: -D {}: the model has no such parameter; {}{}", source_.name(), name,
        names.empty() ? "it has none" : fmt::format("it has {}", fmt::join(names, ", ")),
        suggestion.empty() ? "" : "; " + suggestion));
  }
}

void Compiler::DeclareRanks(const Node& node) {
  if (program_.info.ranks != 0) Fail(node, "the number of ranks is given twice");
  program_.info.ranks = static_cast<Rank>(Constant(node[0], 1, kMostActors, "the number of ranks"));
}

void Compiler::DeclareStruct(const Node& node) {
  Type& type = const_cast<Type&>(*types_.Find(node.text));
  for (const Node& field : node.children) {
    if (std::ranges::count(type.fields, field.text, &Type::Field::name) > 0) {
      Fail(field, fmt::format("the field '{}' is declared twice", field.text));
    }
    const Type* member = ResolveType(field[0]);
    type.fields.push_back({field.text, member, RoundUp(type.size, member->alignment)});
    type.size = type.fields.back().offset + member->size;
    type.alignment = std::max(type.alignment, member->alignment);
  }
  type.size = RoundUp(type.size, type.alignment);
  if (type.size == 0 || type.size > kLargestBlock) Fail(node, "a struct holds 1 byte to 128 MiB");
  type.complete = true;
}

const Type* Compiler::ResolveType(const Node& node, bool complete) {
  if (node.kind == Kind::kPointerType) return types_.PointerTo(ResolveType(node[0], false));
  if (node.kind == Kind::kArrayType) {
    const Type* element = ResolveType(node[0]);
    const std::int64_t most = kLargestBlock / std::max<std::int64_t>(element->size, 1);
    return types_.ArrayOf(element, Constant(node[1], 0, most, "the length of this array"));
  }
  const Type* type = types_.Find(node.text);
  if (type == nullptr) {
    const std::string suggestion = Suggestion(node.text, types_.Names());
    Fail(node, fmt::format("there is no type '{}'", node.text),
         suggestion.empty() ? "there are byte, short, int, long, double, pointers and structs"
                            : suggestion);
  }
  if (complete && !type->complete) {
    Fail(node, fmt::format("'{}' is not complete here", node.text),
         fmt::format("declare it first, or use a pointer, *{}", node.text));
  }
  return type;
}

const Type* Compiler::ResolveValueType(const Node& node) {
  const Type* type = ResolveType(node);
  if (type->is_scalar()) return type;
  Fail(node, fmt::format("a value is a number or a pointer, but this is {}", type->name),
       fmt::format("keep it in a `var`, and pass a pointer: *{}", type->base().name));
}

int Compiler::AddVariable(const Node& node, const Type* type, Storage storage) {
  Variable variable{.name = node.text,
                    .storage = storage,
                    .size = type->size,
                    .element_size = type->kind == Type::Kind::kArray ? type->element->size : 0,
                    .site = SiteOf(node.at),
                    .holds_mutex = type->HoldsMutex()};
  if (storage != Storage::kHeap) variable.slot = program_.slots[static_cast<int>(storage)]++;
  if (type->kind == Type::Kind::kMutex && declaring_ && mutexes_ < kMostMutexBits) {
    variable.mutex_bit = std::int64_t{1} << mutexes_++;
  }
  program_.variables.push_back(std::move(variable));
  return static_cast<int>(program_.variables.size() - 1);
}

int Compiler::WindowNamed(const Node& name, bool may_create) {
  std::vector<Window>& windows = program_.windows;
  const auto found = std::ranges::find(windows, name.text, &Window::name);
  if (found == windows.end() && !may_create) {
    const std::string suggestion = Suggestion(name.text, NamesOf(windows, &Window::name));
    Fail(name, fmt::format("there is no window '{}'", name.text),
         suggestion.empty() ? fmt::format("declare one with: window x: int in {}", name.text)
                            : suggestion);
  }
  const auto index = static_cast<int>(found - windows.begin());
  if (found == windows.end()) windows.push_back({.name = name.text});
  if (may_create && windows[index].site == 0) windows[index].site = SiteOf(name.at);
  return index;
}

void Compiler::DeclareMemory(const Node& node) {
  const Type* type = ResolveType(node[0]);
  const int index =
      AddVariable(node, type, node.kind == Kind::kGlobal ? Storage::kGlobal : Storage::kRank);
  Declare(node, {.kind = Symbol::Kind::kVariable, .term = {.type = type}, .index = index});
  if (node.kind != Kind::kWindow) return;
  if (type->HoldsMutex())
    Fail(node[0], "a mutex cannot be in a window", "build a lock from atomics");
  const int window = WindowNamed(node[3] ? node[3] : Node{.at = node.at}, true);
  if (node[2] && program_.info.ranks == 0) Fail(node[2], "'ranks' must come before this line");
  const std::int64_t home = node[2] ? Constant(node[2], 0, program_.info.ranks - 1, "a rank") : -1;
  Variable& variable = program_.variables[index];
  variable.window = window;
  variable.home = static_cast<Rank>(home);
  variable.owned = (node.number & Node::kOwned) != 0;
  variable.shared = (node.number & Node::kShared) != 0;
  if (variable.owned && variable.shared) Fail(node, "shared memory cannot be `owned`");
  program_.windows[window].dynamic |= variable.owned;
}

void Compiler::DeclareFile(const Node& node) {
  const Type* bytes = types_.Number(Scalar::kByte);
  const bool has_text = node[1].kind == Kind::kString;
  if (!node[0] && node[1] && !has_text) {
    Fail(node[1], "expected the file's contents as a string",
         fmt::format("for a size and a filler, write: file {}: byte[100] = '.'", node.text));
  }
  const Type* type = node[0] ? ResolveType(node[0])
                             : types_.ArrayOf(bytes, has_text ? std::ssize(node[1].text) : 0);
  if (type->kind != Type::Kind::kArray || type->element->kind != Type::Kind::kNumber) {
    Fail(node[0], "a file is an array of numbers");
  }
  Declare(node, {.kind = Symbol::Kind::kFile,
                 .term = {.type = type},
                 .index = static_cast<int>(program_.files.size())});
  program_.files.push_back(AddVariable(node, type, Storage::kGlobal));
}

void Compiler::CompileInitialiser(const Node& node) {
  const Symbol symbol = *Find(node.text);
  const Register first_register = next_register_;
  if (node.kind == Kind::kComm) {
    Store(PlaceOf(node, program_.communicators[symbol.index].colour, types_.Number(Scalar::kLong)),
          Integer(node[0]));
  } else if (node[1]) {
    const int index = node.kind == Kind::kFile ? program_.files[symbol.index] : symbol.index;
    Label skip = -1;
    if (const Rank home = program_.variables[index].home; home >= 0) {
      const Term me = EmitValue(node, types_.integer, {.code = Code::kMe});
      skip = JumpUnless(node, Combine(node, "==", me, Number(node, home)));
    }
    naming_ = node.text;
    Initialise(PlaceOf(node, index, symbol.term.type), node[1]);
    if (skip >= 0) Patch(skip);
  }
  next_register_ = first_register;
}

void Compiler::CompileBody(const Node& node) {
  const Rank ranks = program_.info.ranks;
  body_ranks_ = {0, ranks};
  if (node[0].kind == Kind::kRange) {
    const std::int64_t inclusive = node[0].number;
    body_ranks_ = {
        Constant(node[0][0], 0, ranks, "a rank"),
        Constant(node[0][1], -inclusive, ranks - inclusive, "the end of these ranks") + inclusive};
  } else if (node[0]) {
    body_ranks_.first = static_cast<Rank>(Constant(node[0], 0, ranks - 1, "a rank"));
    body_ranks_.second = body_ranks_.first + 1;
  }
  OpenScope(Exit::Kind::kBody);
  std::vector<Label> skips;
  if (node[0]) {
    const Term me = EmitValue(node, types_.integer, {.code = Code::kMe});
    for (const auto& [symbol, bound] :
         {std::pair(">=", body_ranks_.first), std::pair("<", body_ranks_.second)}) {
      skips.push_back(JumpUnless(node, Combine(node, symbol, me, Number(node, bound))));
    }
  }
  switched_off_ = body_ranks_.first >= body_ranks_.second;
  CompileBlock(node[1]);
  switched_off_ = false;
  for (const Label jump : CloseScope(node).breaks) Patch(jump);
  for (const Label jump : skips) Patch(jump);
}

void Compiler::CompileStage(Stage stage, const Node& model) {
  stage_ = stage;
  program_.entries[static_cast<int>(stage)] = here();
  const Node* last = &model;
  for (const Node& node : model.children) {
    const Kind kind = node.kind;
    if ((stage == Stage::kGlobals && (kind == Kind::kGlobal || kind == Kind::kFile)) ||
        (stage == Stage::kRankVariables &&
         (kind == Kind::kWindow || kind == Kind::kVar || kind == Kind::kComm))) {
      CompileInitialiser(node);
    } else if (stage == Stage::kGlobals && kind == Kind::kSpecification) {
      InSpecification([&] {
        for (const Node& part : node.children) {
          if (part.kind == Kind::kGlobal) CompileInitialiser(part);
        }
      });
    } else if (stage == Stage::kBodies && kind == Kind::kBody) {
      CompileBody(*(last = &node));
    } else if ((stage == Stage::kSetup && kind == Kind::kSetup) ||
               (stage == Stage::kFinally && kind == Kind::kFinally)) {
      OpenScope(Exit::Kind::kBody);
      CompileBlock(node[0]);
      for (const Label jump : CloseScope(node).breaks) Patch(jump);
    }
  }
  Emit({.at = LastOf(*last)}, {.code = Code::kEnd});
}

void Compiler::LayOutMemory() {
  std::int64_t address = kFirstAddress;
  const auto place = [&](int window) {
    for (Variable& variable : program_.variables) {
      if (variable.storage != Storage::kRank || variable.window != window) continue;
      variable.address = address;
      address = RoundUp(address + variable.size + (variable.owned ? kGap : 0), kAlignment);
    }
  };
  for (int index = 0; index < std::ssize(program_.windows); ++index) {
    Window& window = program_.windows[index];
    window.base = address;
    place(index);
    window.size = address - window.base;
    address = RoundUp(address + kGap, kFirstAddress);
  }
  place(-1);
  program_.heap_address = RoundUp(address + kGap, kFirstAddress);
  for (Rank rank = 0; rank < program_.info.ranks; ++rank) {
    std::int32_t number = 0;
    for (const Team& team : program_.teams) {
      if (rank < team.first_rank || rank >= team.end_rank) continue;
      for (int member = 0; member < team.size; ++member) {
        program_.info.threads.push_back({rank, number++});
      }
      if (program_.info.actors() > kMostActors) {
        source_.Fail({}, fmt::format("the model has more than {} ranks and threads", kMostActors));
      }
    }
  }
}

void Compiler::NoteUncalledFunctions() {
  for (const auto& [name, function] : functions_) {
    if (inlined_.contains(function)) continue;
    const Node& body = (*function)[2];
    program_.statements.push_back({.start = Emit(*function, {.code = Code::kEnd}),
                                   .first_line = source_.LineOf(function->at),
                                   .last_line = source_.LineOf(LastOf(body)),
                                   .identity = function->at.begin});
  }
}

}  // namespace rmacheck::model
