// The library's state: that of each rank, and what they share.
#pragma once

#include <array>
#include <map>
#include <string>

#include "mpilib/core/rules.h"
#include "mpilib/mpi/handles.h"
#include "mpilib/ranks/ranks.h"

namespace rmacheck::mpilib {

using Count = std::int64_t;
using Bytes = std::string;

inline constexpr int kLargestTag = (1 << 28) - 1;

struct Context;
struct Channel;
struct Group;
struct Inbox;
struct Packet;
struct Type;
struct Win;

// What communicators, windows and datatypes have in common.
struct Labelled {
  std::string name;
  std::vector<std::pair<int, void*>> attributes;  // in the order that they were set
};

struct Keyval {
  using Callback = int (*)(Word, Word, Word, Word, Word, Word, Word, Word);

  Callback copy = nullptr;
  Callback remove = nullptr;
  void* extra = nullptr;
  // MPICH's Fortran and C++ bindings have the two called through these.
  Callback copy_proxy = nullptr;
  Callback remove_proxy = nullptr;
};

struct Process {
  Rank rank = 0;
  bool initialized = false;
  bool finalized = false;
  int thread_level = MPI_THREAD_SINGLE;
  pthread_t main_thread{};
  Handles handles;
  std::vector<Keyval> keyvals;
  std::map<Ptr<Type>, Labelled> type_labels;  // predefined datatypes are shared by the ranks
  std::vector<std::pair<int, std::string>> added_errors;  // the class and the text of each
  int last_error_code = MPI_ERR_LASTCODE;
  MPI_Errhandler file_handler{};
  std::pair<void*, Count> attached_buffer;
  std::int64_t clock_readings = 0;
};

struct World {
  World();

  Rules rules;
  std::vector<Process> processes;
  Handles predefined;  // those that all ranks share
  Ptr<Context> everyone;

  std::unordered_map<Rules::Serial, Ptr<Packet>> unmatched_sends;
  std::unordered_map<Rules::Serial, Ptr<Inbox>> unmatched_receives;
  // For the calls whose members have no communicator of their own yet, by what they agree on.
  std::map<std::vector<std::int64_t>, Ptr<Context>> rendezvous;
  // The partitioned requests that have no partner yet, by envelope and by whether they receive.
  std::multimap<std::array<std::int64_t, 5>, Ptr<Channel>> unmatched_channels;
  // Those with operations in flight, by rank and window.
  std::map<std::pair<Rank, Handle>, Win*> busy_windows;
};

extern World* world;

// Each of these adds what it has to a new World.
void PredefineTypes(Handles& handles);
void PredefineOperators(Handles& handles);
void PredefineErrorHandlers(Handles& handles);
void PredefineCommunicators(World& fresh);

// Operations make progress without their origins, now and then.
void LandSomeOperations();

}  // namespace rmacheck::mpilib
