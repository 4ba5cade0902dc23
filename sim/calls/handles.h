// The lives of MPI objects (rules 35 and 36; MPI 4.1, "Opaque Objects").
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/core/operation.h"
#include "traces/layout/datatype.h"

namespace rmacheck::sim {

struct Step;

enum class HandleKind : std::uint8_t {
  kCommunicator,
  kWindow,
  kFile,
  kDatatype,
  kRequest,
  kMessage,
  kGroup,
  kInfo,
  kOperator,
  kContext,  // of OpenSHMEM, whose teams are communicators
};

std::string_view Name(HandleKind kind);

struct Membership {
  ContextId context = kNoContext;
  Member member = 0;
};

using Datatypes = std::unordered_map<Handle, std::shared_ptr<const Datatype>>;

// What MPI_Start does. The program may have freed the datatypes by then.
struct PersistentCall {
  Event event;
  Datatypes datatypes;
  std::uint64_t partitioned = 0;  // its end of a Channel
};

struct Object {
  HandleKind kind = HandleKind::kGroup;
  bool predefined = false;
  bool committed = false;  // a datatype
  bool active = false;     // a request
  CallInstance created;
  Membership membership;  // a communicator, window, file or persistent collective
  std::shared_ptr<const Datatype> datatype;
  Operation operation;
  std::shared_ptr<const PersistentCall> persistent;
  std::int64_t file_mode = 0;         // the flags of its open
  std::vector<std::int64_t> queried;  // of a window: the aliases from MPI_Win_shared_query
};

struct FreedObject {
  HandleKind kind = HandleKind::kGroup;
  CallInstance created;
  CallInstance freed;
};

// One rank's handles.
struct HandleTable {
  std::unordered_map<Handle, Object> live;
  std::vector<std::pair<Handle, FreedObject>> recently_freed;
  std::map<HandleKind, Location> failed_creations;  // the latest of each kind
  // Where a `violation` or `use` event last said what is wrong with the call that follows it.
  std::optional<SiteId> explained_site;
  // The live window that was used last, which most calls use again.
  Handle latest_window = kNullHandle;
  Membership in_latest_window;

  [[nodiscard]] bool IsLatestWindow(Handle handle) const {
    return handle == latest_window && handle != kNullHandle;
  }
  [[nodiscard]] Membership MembershipIn(Handle window) const {
    return IsLatestWindow(window) ? in_latest_window : live.at(window).membership;
  }
};

// Does nothing for the null handle, and returns null.
Object* CreateObject(Step& step, Handle handle, HandleKind kind);
// These five report a null or freed handle, and throw CallRefused.
Object& UseObject(Step& step, Handle handle, HandleKind kind);
Object& ObjectToFree(Step& step, Handle handle, HandleKind kind);
const Datatype& UseDatatype(Step& step, Handle handle);
const Datatype& UseAnyDatatype(Step& step, Handle handle);  // committed or not
const std::shared_ptr<const Datatype>& SharedDatatype(Step& step, Handle derived);
void DestroyObject(Step& step, Handle handle);

// Adds to the finding about a missing object the call that failed to create one, if there is any.
void BlameFailedCreation(const Step& step, std::string_view noun, Finding& finding);

// Family::kHandle and Family::kDatatype.
void EnterHandleCall(Step& step);
void EnterDatatypeConstructor(Step& step);

void ReportLeakedObjects(Step& step);

}  // namespace rmacheck::sim
