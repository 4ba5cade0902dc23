// What the recorder knows of rmacheck's own MPI library, where that runs beneath it.
#pragma once

namespace rmacheck::recorder {

class Host;

struct Simulator {
  bool in_one_process = false;  // the ranks are coroutines
  bool making_ranks = false;    // so a fork gives a rank, and not a child of the program's
  Host* host = nullptr;         // in a worker of a search
  void (*yield)() = nullptr;    // lets other ranks run
  void (*await_input)(int descriptor) = nullptr;  // for a coroutine, which must not block

  // The recorder sets these.
  void (*complain)(const char* reason) = nullptr;  // makes the run inconclusive
  bool* ignores_heap = nullptr;                    // for the main thread
};

inline constexpr char kSimulatorSymbol[] = "rmacheck_simulator";

}  // namespace rmacheck::recorder
