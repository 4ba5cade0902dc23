#include "sim/calls/handles.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sim/calls/legality.h"
#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

// An older free is still recognised, but the report cannot say where it was.
constexpr std::size_t kFreesRemembered = 256;

constexpr const char* kFreeOnce = "free each handle once, after its last use";

// Freeing a handle sets it to null, and so may a call that fails to create one.
Finding NullHandle(const Step& step, HandleKind kind, bool freeing) {
  const HandleTable& table = step.process.handles;
  Finding finding{.kind = Kind::kArgumentMisuse,
                  .message = fmt::format("{} is given a null {}", step.place().name(), Name(kind)),
                  .advice = "check that it was created on this rank",
                  .sides = {step.Here(freeing ? "frees it" : "uses it")}};
  const auto freed = std::find_if(table.recently_freed.rbegin(), table.recently_freed.rend(),
                                  [&](const auto& entry) { return entry.second.kind == kind; });
  const auto failed = table.failed_creations.find(kind);
  if (freed == table.recently_freed.rend() ||
      (failed != table.failed_creations.end() &&
       failed->second.place.serial > freed->second.freed.serial)) {
    BlameFailedCreation(step, Name(kind), finding);
    return finding;
  }
  finding.kind = freeing ? Kind::kInvalidFree : Kind::kUseAfterFree;
  finding.advice = kFreeOnce;
  finding.context.push_back(
      {freed->second.freed, fmt::format("last freed a {} and set its handle to null", Name(kind))});
  return finding;
}

Finding StaleHandle(const Step& step, Handle handle, std::string_view noun, bool freeing) {
  Finding finding{
      .kind = freeing ? Kind::kDoubleFree : Kind::kUseAfterFree,
      .message = fmt::format("{} is given a {} that was freed before", step.place().name(), noun),
      .advice = kFreeOnce,
      .sides = {step.Here(freeing ? "frees it" : "uses it")}};
  const auto& freed = step.process.handles.recently_freed;
  const auto found = std::find_if(freed.rbegin(), freed.rend(),
                                  [&](const auto& entry) { return entry.first == handle; });
  if (found != freed.rend()) {
    finding.sides.push_back({found->second.freed, "freed it"});
    finding.context.push_back({found->second.created, "created it"});
  }
  return finding;
}

[[noreturn]] void Refuse(Step& step, const Finding& finding) {
  if (!step.event.Has(flag::kErrorExpected)) step.observer.Found(finding);
  throw CallRefused();
}

Object& FindObject(Step& step, Handle handle, HandleKind kind, bool freeing) {
  const auto found = step.process.handles.live.find(handle);
  if (found == step.process.handles.live.end()) {
    const bool is_team = IsShmem(step.event.form) && kind == HandleKind::kCommunicator;
    Refuse(step, handle == kNullHandle
                     ? NullHandle(step, kind, freeing)
                     : StaleHandle(step, handle, is_team ? "team" : Name(kind), freeing));
  }
  if (found->second.kind != kind) {
    throw std::invalid_argument(
        fmt::format("it needs a {} but is given a {}", Name(kind), Name(found->second.kind)));
  }
  return found->second;
}

Datatype Construct(Step& step) {
  try {
    return BuildDatatype(
        step.event, [&](Handle handle) -> const Datatype& { return UseAnyDatatype(step, handle); });
  } catch (const std::invalid_argument& error) {
    Forbid(step,
           {fmt::format("is not valid: {}", error.what()), "check how its arguments are computed"});
    throw;
  }
}

void FreeObject(Step& step, HandleKind kind) {
  ObjectToFree(step, step.event.object, kind);
  DestroyObject(step, step.event.object);
}

// The program never sees the handles that a library makes for itself.
bool IsLeftByLibrary(const Step& step, const Object& object, Severity severity) {
  const auto has = [&](Exemption exemption) {
    return step.state.exemptions->Has(object.created.site, exemption, step.process.library);
  };
  if (severity == Severity::kWarning) return has(Exemption::kKeepsObjects);
  return object.kind == HandleKind::kRequest && has(Exemption::kAbandonsReceives);
}

Finding Leak(const Object& object) {
  const bool pending = object.kind == HandleKind::kRequest && object.active;
  const bool serious = pending || object.kind == HandleKind::kWindow ||
                       object.kind == HandleKind::kFile || object.kind == HandleKind::kMessage;
  const char* fate = object.kind == HandleKind::kFile      ? "closed"
                     : object.kind == HandleKind::kMessage ? "received"
                     : pending                             ? "waited for"
                                                           : "freed";
  return {.kind = Kind::kLeak,
          .severity = serious ? Severity::kError : Severity::kWarning,
          .message = fmt::format("a {} is never {}", Name(object.kind), fate),
          .advice = pending ? "complete every request with a wait or test, even after a flush"
                            : "release it before MPI_Finalize",
          .sides = {{object.created, "created it"}}};
}

}  // namespace

std::string_view Name(HandleKind kind) {
  switch (kind) {
    case HandleKind::kCommunicator:
      return "communicator";
    case HandleKind::kWindow:
      return "window";
    case HandleKind::kFile:
      return "file";
    case HandleKind::kDatatype:
      return "datatype";
    case HandleKind::kRequest:
      return "request";
    case HandleKind::kMessage:
      return "matched message";
    case HandleKind::kGroup:
      return "group";
    case HandleKind::kInfo:
      return "set of hints";
    case HandleKind::kOperator:
      return "reduction operator";
    case HandleKind::kContext:
      return "context";
  }
  return {};
}

Object* CreateObject(Step& step, Handle handle, HandleKind kind) {
  if (handle == kNullHandle) return nullptr;
  const auto [entry, fresh] = step.process.handles.live.try_emplace(handle);
  if (!fresh) throw std::invalid_argument("it creates a handle that exists already");
  Object& object = entry->second;
  object.kind = kind;
  // shmem_finalize frees what is left of its own.
  object.predefined = step.event.Has(flag::kPredefined) || IsShmem(step.event.form);
  object.created = step.place();
  if (kind == HandleKind::kFile) object.file_mode = step.event.flags;
  return &object;
}

Object& UseObject(Step& step, Handle handle, HandleKind kind) {
  return FindObject(step, handle, kind, false);
}

Object& ObjectToFree(Step& step, Handle handle, HandleKind kind) {
  if (handle != kNullHandle && handle < kFirstUserHandle) {
    step.Report(Kind::kInvalidFree, fmt::format("a predefined {} is freed", Name(kind)),
                "free only what the program created");
    throw CallRefused();
  }
  return FindObject(step, handle, kind, true);
}

const Datatype& UseDatatype(Step& step, Handle handle) {
  return IsBasicType(handle) ? PredefinedDatatype(handle) : *SharedDatatype(step, handle);
}

const Datatype& UseAnyDatatype(Step& step, Handle handle) {
  if (IsBasicType(handle)) return PredefinedDatatype(handle);
  return *UseObject(step, handle, HandleKind::kDatatype).datatype;
}

const std::shared_ptr<const Datatype>& SharedDatatype(Step& step, Handle derived) {
  if (step.kept_datatypes != nullptr && step.kept_datatypes->contains(derived)) {
    return step.kept_datatypes->at(derived);
  }
  const Object& object = UseObject(step, derived, HandleKind::kDatatype);
  if (!object.committed) {
    step.Report(Kind::kTypeMismatch, "a datatype is used without being committed",
                "call MPI_Type_commit first", {{object.created, "created it"}});
  }
  return object.datatype;
}

void DestroyObject(Step& step, Handle handle) {
  HandleTable& table = step.process.handles;
  const auto found = table.live.find(handle);
  if (found == table.live.end()) return;
  table.recently_freed.emplace_back(
      handle, FreedObject{found->second.kind, found->second.created, step.place()});
  auto& freed = table.recently_freed;
  if (freed.size() == 2 * kFreesRemembered)
    freed.erase(freed.begin(), freed.end() - kFreesRemembered);
  table.live.erase(found);
}

void BlameFailedCreation(const Step& step, std::string_view noun, Finding& finding) {
  for (const auto& [kind, failure] : step.process.handles.failed_creations) {
    if (Name(kind) != noun) continue;
    finding.message += fmt::format(", after {} {}", failure.name(), failure.detail);
    finding.advice = fmt::format("look at the result of {} before going on", failure.name());
    finding.sides.push_back(failure);
  }
}

void EnterHandleCall(Step& step) {
  const Event& event = step.event;
  switch (event.op) {
    case Op::kGroupCreate:
      CreateObject(step, event.created, HandleKind::kGroup);
      return;
    case Op::kInfoCreate:
      CreateObject(step, event.created, HandleKind::kInfo);
      return;
    case Op::kOpCreate:
      CreateObject(step, event.created, HandleKind::kOperator);
      return;
    case Op::kGroupFree:
      return FreeObject(step, HandleKind::kGroup);
    case Op::kInfoFree:
      return FreeObject(step, HandleKind::kInfo);
    case Op::kOpFree:
      return FreeObject(step, HandleKind::kOperator);
    case Op::kTypeFree:
      return FreeObject(step, HandleKind::kDatatype);
    case Op::kTypeCommit:
      if (!IsBasicType(event.object)) {
        UseObject(step, event.object, HandleKind::kDatatype).committed = true;
      }
      return;
    default:
      if (event.object >= kFirstUserHandle && !step.process.handles.live.contains(event.object)) {
        step.process.handles.explained_site = event.site;
        Refuse(step, StaleHandle(step, event.object, "handle", false));
      }
  }
}

void EnterDatatypeConstructor(Step& step) {
  const Event& event = step.event;
  auto datatype = std::make_shared<const Datatype>(Construct(step));
  const bool copy_of_committed =
      event.op == Op::kTypeDup &&
      (IsBasicType(event.type) || UseObject(step, event.type, HandleKind::kDatatype).committed);
  if (Object* object = CreateObject(step, event.created, HandleKind::kDatatype)) {
    object->datatype = std::move(datatype);
    object->committed = copy_of_committed || object->predefined;
  }
}

void ReportLeakedObjects(Step& step) {
  std::vector<const Object*> leaked;
  for (const auto& [handle, object] : step.process.handles.live) {
    if (!object.predefined) leaked.push_back(&object);
  }
  std::ranges::sort(leaked, {}, [](const Object* object) {
    return std::pair(object->created.index, object->kind);
  });
  for (const Object* object : leaked) {
    const Finding leak = Leak(*object);
    if (!IsLeftByLibrary(step, *object, leak.severity)) step.observer.Found(leak);
  }
}

}  // namespace rmacheck::sim
