// MPI-IO: views, pointers, and the accesses that the consistency rules speak of (rules 26 to 32;
// MPI 4.1, "Consistency and Semantics").
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/operation.h"
#include "sim/files/consistency.h"
#include "sim/files/file_locks.h"
#include "sim/files/file_names.h"
#include "sim/files/plain_files.h"
#include "traces/layout/file_view.h"

namespace rmacheck::sim {

struct Step;

struct FileHandle : FileSyncs {
  std::optional<CallInstance> opened;
  FileView view;
  std::int32_t views = 0;  // how many it has set
  std::int64_t pointer = 0;
  bool atomic = false;
  bool delete_on_close = false;
  std::int32_t size_calls = 0;     // the collective ones that set or read the size
  std::int64_t pointer_calls = 0;  // the collective ones that move the shared pointer

  CompletionGroup open = kNoCompletion;

  std::int32_t requests = 0;
  CallInstance latest_request;
  std::optional<CallInstance> split;  // the begin of a split collective
  CompletionGroup split_completion = kNoCompletion;
};

// One collective open.
struct OpenFile {
  std::string path;
  std::string name;  // its key in Files::names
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
  std::map<std::string, FileName> names;
  std::map<Space, File> contents;
  std::map<std::int64_t, Space> by_inode;
  std::map<ContextId, OpenFile> open;
  // By process: the order that HDF5 and PnetCDF count on, which holds for file accesses alone
  // (A12).
  std::map<Rank, Clock> library_order;
  // By process: what the ranks knew as they entered the collective opens that it has left.
  std::map<Rank, Clock> gathered;
  std::map<std::pair<Rank, std::int64_t>, Descriptor> descriptors;  // by process and number
  FileLocks locks;
  Rank finished_processes = 0;
};

// Family::kFile and Family::kFileAccess. The return comes before the call's collective is finished.
void EnterFileCall(Step& step);
void LeaveFileCall(Step& step);
void FinishFileRequest(Step& step, ContextId file);

}  // namespace rmacheck::sim
