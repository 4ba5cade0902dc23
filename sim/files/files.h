// MPI-IO: views, pointers, and the accesses that the consistency rules speak of (rules 26 to 32;
// MPI 4.1, "Consistency and Semantics").
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/operation.h"
#include "traces/layout/file_view.h"

namespace rmacheck::sim {

struct Step;

// What a path names.
struct File {
  Space name = 0;
  Space contents = 0;
  std::int64_t size = 0;
  // When the call that gave it that size was over. Empty if it had the size before the run.
  std::optional<Stamp> sized;
  std::int32_t opens = 0;
  std::optional<Rank> deleted_by;
};

struct FileHandle {
  std::optional<CallInstance> opened;
  FileView view;
  std::int32_t views = 0;  // how many it has set
  std::int64_t pointer = 0;
  bool atomic = false;
  bool delete_on_close = false;
  std::int32_t size_calls = 0;     // the collective ones that set or read the size
  std::int64_t pointer_calls = 0;  // the collective ones that move the shared pointer

  CallInstance latest_sync;
  Clock synced;
  CompletionGroup unsynced = kNoCompletion;
  CompletionGroup open = kNoCompletion;

  std::int32_t requests = 0;
  CallInstance latest_request;
  std::optional<CallInstance> split;  // the begin of a split collective
  CompletionGroup split_completion = kNoCompletion;
};

// One collective open.
struct OpenFile {
  std::string path;
  Space contents = 0;
  std::vector<FileHandle> handles;  // by member
  Member closed = 0;
  Clock entered;

  std::int64_t shared_pointer = 0;
  Space pointer_space = 0;
  std::int32_t shared_views = 0;  // the view that the shared pointer counts in
  std::optional<std::pair<FileView, CallInstance>> shared_user;  // the first in that view
};

struct Files {
  std::map<std::string, File> by_path;
  std::map<ContextId, OpenFile> open;
  // By process: the order that HDF5 and PnetCDF count on, which holds for file accesses alone
  // (A12).
  std::map<Rank, Clock> library_order;
};

// Family::kFile and Family::kFileAccess. The return comes before the call's collective is finished.
void EnterFileCall(Step& step);
void LeaveFileCall(Step& step);
void FinishFileRequest(Step& step, ContextId file);

}  // namespace rmacheck::sim
