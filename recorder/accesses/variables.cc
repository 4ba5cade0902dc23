#include "recorder/accesses/variables.h"

#include <unwind.h>

#include <algorithm>

#include "recorder/accesses/hooks.h"
#include "recorder/accesses/thread_accesses.h"
#include "recorder/preload/lookup.h"
#include "recorder/process/settings.h"
#include "recorder/protocol/host.h"
#include "traces/basic_type.h"
#include "traces/layout/signature.h"

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostKnown = 1 << 16;
constexpr int kMostComparedElements = 64;

FindVariableFunction Finder() {
  static const auto finder = [] {
    char path[PATH_MAX];
    NameSibling(&settings, "librmacheck-variables", "", path);
    void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) dlerror();
    return reinterpret_cast<FindVariableFunction>(
        library != nullptr ? Lookup(library, "rmacheck_find_variable") : nullptr);
  }();
  return finder;
}

// The program's frames, from the one that calls MPI outwards.
std::vector<VariableQuery> ListFrames(Origin origin) {
  struct Walk {
    Origin origin;
    std::vector<VariableQuery> frames;
  } walk{origin};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [origin, frames] = *static_cast<Walk*>(data);
        const Word return_address = _Unwind_GetIP(context);
        const Word stack_pointer = _Unwind_GetCFA(context);
        if (!frames.empty() && frames.back().frame_address == 0)
          frames.back().frame_address = stack_pointer;
        if (stack_pointer >= origin.frame && IsInstrumented(return_address)) {
          frames.push_back(
              {.return_address = return_address,
               .stack_pointer = stack_pointer,
               .frame_pointer = kFramePointer >= 0 ? _Unwind_GetGR(context, kFramePointer) : 0});
        }
        return _URC_NO_REASON;
      },
      &walk);
  return std::move(walk.frames);
}

// The basic type at a position in the data.
Handle BasicAt(const Signature& signature, std::int64_t position) {
  if (signature.runs.empty()) return signature.basic;
  position %= signature.size;
  const auto run = std::ranges::upper_bound(signature.runs, position, {}, &Signature::Run::end);
  return BasicAt(*run->period,
                 position - (run == signature.runs.begin() ? 0 : std::prev(run)->end));
}

bool Agree(Handle declared, Handle given) {
  if (BasicTypeOf(given).type_class == TypeClass::kPair) given = MembersOfPair(given).first;
  const BasicType& own = BasicTypeOf(declared);
  const BasicType& other = BasicTypeOf(given);
  const bool is_complex = other.type_class == TypeClass::kComplex;
  const auto [low, high] = std::minmax(own.type_class, other.type_class);
  // An address is commonly held in any integer of its size.
  if (low == TypeClass::kSigned && high == TypeClass::kUnsigned && other.size > 1 &&
      own.name != "aint" && other.name != "aint")
    return false;
  return other.size == 1 || (own.size == other.size / (is_complex ? 2 : 1) &&
                             (own.type_class == TypeClass::kFloating) ==
                                 (is_complex || other.type_class == TypeClass::kFloating));
}

const FoundVariable::Member* MemberAt(const FoundVariable& variable, Word address) {
  if (address < variable.begin || address >= variable.end) return nullptr;
  const auto offset = static_cast<std::int64_t>((address - variable.begin) % variable.element_size);
  const auto member = std::ranges::find_if(variable.members, [&](const auto& each) {
    return each.offset <= offset && offset < each.offset + each.size;
  });
  return member != variable.members.end() ? &*member : nullptr;
}

}  // namespace

FoundVariable Variables::Ask(Known& known) {
  known.query.module = known.module.c_str();
  if (Host* const host = CurrentHost()) return host->FindVariable(known.query);
  FoundVariable found;
  Finder()(known.query, found);
  return found;
}

Variables::Known Variables::Find(const Use& use) const {
  const auto address = static_cast<Word>(use.bytes.begin());
  const bool is_on_stack = this_thread.accesses->frames.stack().Contains(address);
  const std::optional<Module> holder = is_on_stack ? std::nullopt : FindModule(address);
  // A library may treat the program's buffer as any type.
  bool is_of_caller =
      this_thread.accesses->frames.Calls(*StackCache::OfThisThread().Capture(use.origin));
  const bool is_direct = is_of_caller;
  Range unknown{0, ~Word{0}};
  for (const VariableQuery& frame : ListFrames(use.origin)) {
    const bool was_first = std::exchange(is_of_caller, false);
    if (is_on_stack && address >= frame.frame_address) {
      unknown.begin = frame.frame_address;
      continue;
    }
    const std::optional<Module> module = is_on_stack ? FindModule(frame.return_address) : holder;
    if (!module) break;
    Known known{.query = frame, .module = module->path, .is_judged = !is_direct};
    known.query.load_bias = module->load_bias;
    known.query.address = address;
    known.query.is_on_stack = is_on_stack;
    known.query.is_of_caller = was_first;
    known.variable = Ask(known);
    if (known.variable.name != nullptr) return known;
    unknown = {std::max(unknown.begin, known.variable.begin),
               std::min(unknown.end, known.variable.end)};
    if (is_on_stack) return {{unknown.begin, std::min(unknown.end, frame.frame_address)}};
  }
  const Range around = holder ? holder->range : this_thread.accesses->frames.stack();
  return {{std::max(unknown.begin, around.begin), std::min(unknown.end, around.end)}};
}

void Variables::Write(const Use& use, const Known& known, Handle type, Handle given_as) {
  log_.Write({.op = Op::kVariable,
              .site = use.call.site,
              .address = static_cast<std::int64_t>(known.variable.begin),
              .type = type,
              .target_type = given_as,
              .size = static_cast<std::int64_t>(known.variable.end - known.variable.begin),
              .details = std::make_shared<Details>(
                  Details{.text = use.name, .argument = known.variable.name})});
}

void Variables::CheckType(const Use& use, Known& known) {
  const FoundVariable& variable = known.variable;
  const rmacheck::Datatype& type = *use.type;
  const std::tuple fitted(static_cast<const void*>(type.signature.get()),
                          (use.bytes.begin() - variable.begin) % variable.element_size,
                          use.bytes.size());
  if (std::exchange(known.fitted, fitted) == fitted) return;
  const bool is_uniform = type.basic != kNullHandle;
  std::int64_t position = 0;
  for (int element = 0; element < (is_uniform ? 1 : kMostComparedElements) && position < type.size;
       ++element) {
    const Handle given = BasicAt(*type.signature, position);
    if (!IsBasicType(given)) return;
    const FoundVariable::Member* member = MemberAt(variable, use.bytes.Slice(position, 1).begin());
    position += BasicTypeOf(given).size;
    if (member == nullptr || Agree(member->type, given)) continue;
    // A struct that is sent as so many words is meant as bytes.
    if (is_uniform && member->size != variable.element_size &&
        use.bytes.end() - use.bytes.begin() > member->size)
      return;
    known.is_judged = known.query.asks_for_casts = true;
    if (!Ask(known).is_cast) Write(use, known, member->type, given);
    return;
  }
}

void Variables::Check(const Use& use) {
  const auto address = static_cast<Word>(use.bytes.begin());
  if (!this_thread.accesses->frames.stack().Contains(address) && !IsInstrumented(address)) return;
  if (CurrentHost() == nullptr && Finder() == nullptr) {
    if (!std::exchange(has_told_of_gap_, true))
      log_.Write({.op = Op::kVariable, .site = use.call.site});
    return;
  }
  auto entry = known_.upper_bound({use.call.site, use.origin.frame, address});
  if (entry == known_.end() || std::get<0>(entry->first) != use.call.site ||
      std::get<1>(entry->first) != use.origin.frame || entry->second.variable.begin > address) {
    if (known_.size() == kMostKnown) known_.clear();
    Known found = Find(use);
    const Word end = found.variable.end;
    entry = known_.insert_or_assign({use.call.site, use.origin.frame, end}, std::move(found)).first;
  }
  Known& known = entry->second;
  if (known.variable.name == nullptr) return;
  if (static_cast<Word>(use.bytes.end()) > known.variable.end &&
      !std::exchange(known.has_overrun, true))
    Write(use, known);
  if (use.type != nullptr && !known.is_judged && !known.variable.members.empty())
    CheckType(use, known);
}

}  // namespace rmacheck::recorder
