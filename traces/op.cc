#include "traces/op.h"

#include <algorithm>
#include <functional>
#include <map>

namespace rmacheck {
namespace {

constexpr std::string_view kNames[] = {
#define RMACHECK_OP(enumerator, name, family, facts) name,
    RMACHECK_OPS(RMACHECK_OP)
#undef RMACHECK_OP
};

// MPI puts the letter of a request form after the name of the object: MPI_File_iread.
std::string RequestName(Op op, std::string name) {
  const Family family = FamilyOf(op);
  if (family == Family::kOneSided) return "r" + name;
  const bool names_object = family == Family::kFileAccess || family == Family::kCommunicator;
  return name.insert(names_object ? name.find('_') + 1 : 0, 1, 'i');
}

bool IsMpiFunction(Op op) {
  if (FamilyOf(op) == Family::kMemory) return op == Op::kAllocMem || op == Op::kFreeMem;
  return FamilyOf(op) < Family::kProgram &&
         !IsAnyOf(op, {Op::kUnmodelled, Op::kCut, Op::kGroupCreate, Op::kUse});
}

}  // namespace

std::vector<Call> AllCalls() {
  std::vector<Call> calls;
  for (int op = 0; op < kOpCount; ++op) {
    for (int form = 0; form < kFormCount; ++form) {
      const Call call{static_cast<Op>(op), static_cast<Form>(form)};
      if (HasForm(call.op, call.form)) calls.push_back(call);
    }
  }
  return calls;
}

std::string TextName(Op op, Form form) {
  std::string name(kNames[static_cast<int>(op)]);
  switch (form) {
    case Form::kPlain:
      break;
    case Form::kRequest:
      return RequestName(op, name);
    case Form::kPersistent:
      return name + "_init";
    case Form::kSplitBegin:
      return name + "_begin";
    case Form::kSplitEnd:
      return name + "_end";
    case Form::kShmem:
    case Form::kShmemNbi:
      if (ShmemNameOf(op).empty()) break;
      return "shmem_" + std::string(ShmemNameOf(op)) + (form == Form::kShmemNbi ? "_nbi" : "");
  }
  return name;
}

std::string ProgramName(Op op, Form form) {
  if (op == Op::kReclaim) return "free";
  if (op == Op::kScopeEnd) return "return";
  std::string name = TextName(op, form);
  if (op == Op::kPoolAlloc || op == Op::kPoolFree) return "rmacheck_" + name;
  if (op == Op::kSeekEnd) return "seek";
  if (FamilyOf(op) == Family::kAboveMpi) std::ranges::replace(name, '_', ' ');
  if (!IsMpiFunction(op) || IsShmem(form) || IsOnlyInShmem(op)) return name;
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return "MPI_" + name;
}

std::optional<Call> FindCall(std::string_view text_name) {
  static const auto kCalls = [] {
    std::map<std::string, Call, std::less<>> calls;
    for (const Call call : AllCalls()) calls.emplace(TextName(call.op, call.form), call);
    return calls;
  }();
  const auto found = kCalls.find(text_name);
  if (found == kCalls.end()) return std::nullopt;
  return found->second;
}

}  // namespace rmacheck
