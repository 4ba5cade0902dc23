// Windows, and the operations that a rank has in flight on one.
#pragma once

#include "mpilib/mpi/communicators.h"
#include "mpilib/mpi/datatypes.h"

namespace rmacheck::mpilib {

// One member's memory in a window.
struct Exposure {
  Rank rank = 0;
  Count base = 0;
  Count size = 0;
  Count unit = 1;
  std::map<Count, ByteRange> regions;  // of a dynamic window, by their beginnings
};

// What the members of a window share.
struct Window {
  explicit Window(const Ptr<Group>& group) : context(group, nullptr) {}

  Context context;
  Handle number = kNullHandle;  // in the Rules
  std::vector<Exposure> members;
  std::vector<void*> allocations;
};

struct Transfer {
  Op op = Op::kPut;
  Reduction reduction = Reduction::kReplace;
  Buffer origin;
  Buffer result;
  Buffer target;
  std::optional<Bytes> operand;  // once the origin buffer is the program's again
  Bytes comparand;
  bool admitted = false;
  bool landed = false;
};

struct Win : Labelled {
  using Raw = MPI_Win;
  static constexpr int kError = MPI_ERR_WIN;
  static Raw Null() { return MPI_WIN_NULL; }

  [[nodiscard]] Exposure& own() const { return window->members[member]; }
  [[nodiscard]] bool HasMember(int rank) const {
    return rank >= 0 && rank < std::ssize(window->members);
  }

  Ptr<Window> window;
  int member = 0;
  MPI_Errhandler handler{};
  Info hints;
  // What its predefined attributes point to, in memory that the program can read.
  int flavour = MPI_WIN_FLAVOR_CREATE;
  int model = MPI_WIN_UNIFIED;
  int unit = 1;
  MPI_Aint size = 0;

  std::map<int, std::vector<Ptr<Transfer>>> in_flight;  // by target, oldest first
  std::pair<int, Count> latest_fetch{-1, 0};            // its target and address
  bool polls = false;                                   // the one before that was the same
};

// For a call that completes the operations at `target`, or at all if there is none. What it need
// only complete at the origin stays in flight.
void Complete(Win& win, std::optional<int> target, bool at_target);

}  // namespace rmacheck::mpilib
