// The compiler's state. Its methods are spread over one file for each part of the language.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/compiler/types.h"
#include "models/program.h"
#include "models/syntax/tree.h"

namespace rmacheck::model {

// What an expression has come to.
struct Term {
  enum class Kind : std::uint8_t { kConstant, kValue, kPlace };

  Kind kind = Kind::kConstant;
  const Type* type = nullptr;
  std::int64_t constant = 0;
  Register where = kNoRegister;  // the value, or a pointer to the place
  Register count = kNoRegister;  // of a slice, whose `type` is that of its elements
  std::optional<std::int64_t> constant_count;
  int variable = -1;    // that a place lies in, if no pointer led there
  bool remote = false;  // it has an '@'
  const Node* layout = nullptr;
  const Node* node = nullptr;

  [[nodiscard]] bool is_constant() const { return kind == Kind::kConstant; }
  [[nodiscard]] bool is_place() const { return kind == Kind::kPlace; }
  [[nodiscard]] bool is_span() const {
    return is_place() && (count != kNoRegister || layout != nullptr || !type->is_scalar());
  }
};

inline Term ValueIn(Register where, const Type* type, const Node* node = nullptr) {
  return {.kind = Term::Kind::kValue, .type = type, .where = where, .node = node};
}

// The last character of a node, such as its closing brace.
inline Position LastOf(const Node& node) {
  return {std::max<std::size_t>(node.at.end, 1) - 1, node.at.end};
}

class Compiler {
 public:
  Compiler(const Source& source, const std::map<std::string, std::int64_t>& definitions,
           std::shared_ptr<const Input> input);

  Program Run() &&;

 private:
  using Kind = Node::Kind;

  struct Symbol {
    enum class Kind : std::uint8_t { kTerm, kLet, kVariable, kFile, kCommunicator };

    Kind kind = Kind::kTerm;
    Term term;
    int index = 0;
    bool in_thread = false;
    bool narrows = false;  // a `let` with a written type
    Position declared;
  };

  // What a `break`, `continue` or `return` can leave.
  struct Exit {
    enum class Kind : std::uint8_t { kNone, kLoop, kFunction, kBody };

    Kind kind = Kind::kNone;
    std::vector<Label> breaks;
    std::vector<Label> continues;
    bool is_left = false;
    Term result;
  };

  struct Scope {
    std::map<std::string, Symbol> symbols;
    std::vector<int> variables;
    bool atomic = false;
    Exit exit;
    Register first_register = 0;
  };

  struct Caller {
    const Node* function = nullptr;
    Position call;
  };

  // compiler.cc: names, registers and code.
  [[noreturn]] void Fail(const Node& node, std::string_view cause,
                         std::string_view help = {}) const;
  [[nodiscard]] const Symbol* Find(const std::string& name) const;
  // Null unless the node is the name of such a symbol.
  [[nodiscard]] const Symbol* Find(const Node& node, Symbol::Kind kind) const;
  [[nodiscard]] std::vector<std::string> VisibleNames() const;
  void Declare(const Node& node, Symbol symbol);
  void OpenScope(Exit::Kind exit = Exit::Kind::kNone);
  void LeaveScope(const Scope& scope, const Node& node);
  Exit CloseScope(const Node& node);
  Register NewRegister();
  SiteId SiteOf(Position at);
  [[nodiscard]] Label here() const { return static_cast<Label>(program_.code.size()); }
  Label Emit(const Node& node, Instruction instruction);
  Register EmitResult(const Node& node, Instruction instruction);
  Term EmitValue(const Node& node, const Type* type, Instruction instruction);
  Label JumpUnless(const Node& node, const Term& condition);
  void Patch(Label jump) { program_.code[jump].number = here(); }
  [[nodiscard]] bool directing() const {
    return stage_ != Stage::kRankVariables && stage_ != Stage::kBodies;
  }
  [[nodiscard]] bool in_atomic() const;

  // declarations.cc
  void DeclareAll(const Node& model);
  void DeclareConstant(const Node& node);
  void DeclareRanks(const Node& node);
  void DeclareStruct(const Node& node);
  void DeclareMemory(const Node& node);
  void DeclareFile(const Node& node);
  void RequireKnownDefinitions() const;
  const Type* ResolveType(const Node& node, bool complete = true);
  const Type* ResolveValueType(const Node& node);
  int AddVariable(const Node& node, const Type* type, Storage storage);
  int WindowNamed(const Node& name, bool may_create);
  void CompileStage(Stage stage, const Node& model);
  void CompileInitialiser(const Node& node);
  void CompileBody(const Node& node);
  void LayOutMemory();
  void NoteUncalledFunctions();

  // statements.cc
  void CompileBlock(const Node& block);
  void CompileStatement(const Node& node);
  void CompileLet(const Node& node);
  void CompileVar(const Node& node);
  Term NewLocal(const Node& node, const Type* type);
  void Initialise(const Term& place, const Node& value);
  void CompileAssignment(const Node& node);
  void Assign(const Node& place, const std::function<Term()>& value);
  void CompileIf(const Node& node);
  void CompileWhile(const Node& node);
  void CompileFor(const Node& node);
  void CompileLoopBody(const Node& loop, const std::function<void()>& declare,
                       const std::function<void()>& repeat, Label leave);
  void CompileJump(const Node& node);
  void CompileThreads(const Node& node);

  // checks.cc
  void CompileAtomic(const Node& node);
  void CompileAwait(const Node& node, const std::function<Term()>& condition, Register assigned);
  void CompileAssert(const Node& node);
  void CompileReachable(const Node& node);
  int CompileMessage(const Node& message);
  void AddToPhrase(Phrase& phrase, const Term& value);
  int AddPhrase(Phrase phrase);

  // properties.cc
  void CompileProperties(const Node& model);
  void CompileProperty(const Node& node);
  void RequireNoEffect(const Node& node, Label start, bool may_store);

  // specification.cc
  void DeclareSpecification(const Node& node);
  // Calls `compile` where the specification's names hide the model's.
  void InSpecification(const std::function<void()>& compile);
  void CompileOperations();
  // False unless the specification has the function that is being inlined.
  bool EmitInvocation(const Node& call, const Node& function);
  void EmitResponse(const Node& function, const Term& result);

  // expressions.cc
  Term Compile(const Node& node);
  Term CompileName(const Node& node);
  Term CompileUnary(const Node& node);
  Term CompileBinary(const Node& node);
  Term CompileLogical(const Node& node);
  Term CompileConditional(const Node& node);
  Term CompileCast(const Node& node);
  Term CompileChoice(const Node& node);
  Term Combine(const Node& node, const std::string& symbol, Term left, Term right);
  Term Apply(const Node& node, Operation operation, Scalar scalar, const Type* type,
             const Term& left, const Term& right);
  [[nodiscard]] Term Number(const Node& node, std::int64_t value) const;
  Term Value(const Term& term);
  Term Value(const Node& node) { return Value(Compile(node)); }
  Term Integer(const Node& node);
  Term Condition(const Node& node);
  Term Convert(const Term& value, const Type* type);
  // As Convert, and drops the bits that memory of this type would.
  Term Narrow(const Term& value, const Type* type);
  std::pair<Term, Term> CompileSides(const Node& binary);
  Register InRegister(const Term& value);
  void MoveInto(Register destination, const Term& value);
  Term ConstantTerm(const Node& node);
  std::int64_t Constant(const Node& node, std::int64_t lowest, std::int64_t highest,
                        std::string_view what);
  std::pair<Term, Term> CompileRange(const Node& range);

  // places.cc
  Term PlaceOf(const Node& node, int variable, const Type* type);
  Term Pointee(const Node& node, const Term& pointer);
  Term CompileIndex(const Node& node);
  Term CompileField(const Node& node);
  Term CompileAt(const Node& node);
  Term CompileAlloc(const Node& node);
  void RequireLocal(const Term& place);
  void Store(const Term& place, const Term& value);

  // functions.cc
  Term CompileApplication(const Node& node);
  Term Inline(const Node& call, const Node& function);
  std::optional<Term> CompileBuiltin(const Node& node);
  Term CompileQuery(const Node& node);
  Term CompileFetch(const Node& node);
  void RequireArguments(const Node& node, std::size_t count, std::string_view usage) const;

  // call_statements.cc
  Term CompileCall(const Node& node);
  void CompileOperands(const Node& node, const CallForm& form, CallSite& call);
  void CompileArgument(char role, const Node& operand, CallSite& call);
  void CompileClauses(const Node& node, const CallForm& form, CallSite& call);
  void CompileWait(const Node& request);
  Term CompileWaitAny(const Node& node);
  Term DeclareBuffer(const Node& name, const Term* like);
  Operand MemoryOperand(const Term& place);
  Operand SourceOperand(const Term& source, const Term* other);
  void RequireTarget(const Term& target);
  void CompileTransfer(const Node& node, Action action, const Term& first, const Term& second);
  void RequireMpiAllowed(const Node& node, const CallSite& call) const;
  Term EmitCall(const Node& node, CallSite call, const Type* result);

  const Source& source_;
  const std::map<std::string, std::int64_t>& definitions_;
  Program program_;
  Types types_;
  std::vector<Scope> scopes_;
  std::size_t first_visible_scope_ = 1;  // besides the outermost
  std::map<std::string, const Node*> functions_;
  std::set<const Node*> inlined_;
  const Node* specification_ = nullptr;
  std::map<std::string, Symbol> specified_variables_;
  std::vector<const Node*> operations_;                  // as in the program
  std::vector<std::pair<const Node*, bool>> responses_;  // a function, and whether it has a result
  bool in_operation_ = false;
  std::vector<Caller> callers_;
  std::map<Site, SiteId> sites_;
  Register next_register_ = kFirstFreeRegister;
  Stage stage_ = Stage::kGlobals;
  std::pair<Rank, Rank> body_ranks_;
  std::string naming_;  // what the value being compiled is assigned to
  Label outer_loop_ = -1;
  int cycles_ = 0;  // the loops around this point that need not end
  int mutexes_ = 0;
  int depth_ = 0;
  bool in_thread_ = false;
  bool switched_off_ = false;
  bool declaring_ = true;
  Label atomic_start_ = 0;
};

// Fills in Program::live.
void FindLiveRegisters(Program& program);

}  // namespace rmacheck::model
