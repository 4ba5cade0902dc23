// What the recorder remembers about the program's MPI objects.
#pragma once

#include <climits>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "recorder/mpi/api.h"
#include "recorder/mpi/buffer.h"
#include "recorder/mpi/handles/handle_table.h"
#include "recorder/process/event_log.h"
#include "recorder/process/pending_fetches.h"
#include "recorder/process/start.h"

namespace rmacheck::recorder {

struct Neighbors {
  std::vector<int> sources;
  std::vector<int> destinations;
};

struct Communicator {
  int rank = 0;
  int size = 0;
  int peers = 0;  // the size of the remote group, or else its own
  bool inter = false;
  std::shared_ptr<const Neighbors> neighbors;  // found when first needed
};

struct Group {
  std::shared_ptr<const Details> members;  // found when first needed
};

struct Window {
  // Where an operation may be incomplete, as far as flushes of the whole window tell.
  enum class Pending : std::uint8_t { kNowhere, kAtTargets, kAtOrigin };

  Pending pending = Pending::kAtOrigin;
  int locks = 0;        // lock and lock_all epochs that are open
  Word allocated = 0;   // the memory that it owns
  bool shared = false;  // it is from MPI_Win_allocate_shared
  PendingFetches fetches;
};

struct File {
  bool sequential = false;
  bool external32 = false;
  std::shared_ptr<Datatype> etype;
  std::shared_ptr<Datatype> filetype;
  std::optional<MPI_Offset> position;  // in etypes, where it follows from earlier calls
};

struct Request {
  enum class Kind : std::uint8_t { kOther, kSend, kReceive, kFetch };

  Kind kind = Kind::kOther;
  bool persistent = false;
  bool active = true;
  bool cancel_asked = false;
  // Of a send or receive.
  Buffer buffer;
  bool wildcard = false;
  std::unique_ptr<Promise> promise;
  // Of a fetch: where it waits among its window's.
  MPI_Win window{};
  int target = 0;
  std::uint64_t index = 0;
};

using Communicators = HandleTable<MPI_Comm, Communicator>;
using Datatypes = HandleTable<MPI_Datatype, std::shared_ptr<Datatype>>;
using Groups = HandleTable<MPI_Group, Group>;
using Infos = HandleTable<MPI_Info, std::monostate>;
using Operators = HandleTable<MPI_Op, Reduction>;
using Windows = HandleTable<MPI_Win, Window>;
using Files = HandleTable<MPI_File, File>;
using Messages = HandleTable<MPI_Message, std::monostate>;
using Requests = HandleTable<MPI_Request, Request>;

// Guarded by the lock of the Recording.
struct Objects {
  // Knows the predefined handles. MPI must be initialised.
  Objects();

  // The objects that the library makes for itself, inside the calls of `program`.
  explicit Objects(Objects* program);

  static Handle NewNumber() { return next_handle++; }

  Communicators communicators;
  Datatypes datatypes;
  Groups groups;
  Infos infos;
  Operators operators;
  Windows windows;
  Files files;
  Messages messages;
  Requests requests;

  // An unmodelled call may have been given a freed handle's value, so none counts as stale any
  // more.
  bool incomplete = false;
  int largest_tag = INT_MAX;
};

Communicator DescribeCommunicator(MPI_Comm comm);

// The members of a live group, as ranks of MPI_COMM_WORLD.
std::vector<std::int64_t> WorldRanks(MPI_Group group);
// Likewise for the local or the remote group of a communicator.
std::vector<std::int64_t> MembersOf(MPI_Comm comm, bool remote);

}  // namespace rmacheck::recorder
