// The ranks as a search's worker sees them. The worker is loaded into the program's process with a
// libc of its own, so that no run can touch its heap, and it shares only these calls with the
// library.
#pragma once

#include <span>

#include "recorder/preload/simulator.h"
#include "traces/event.h"

namespace rmacheck::mpilib {

class Stage {
 public:
  [[nodiscard]] virtual Rank ranks() const = 0;
  // Runs the rank until it yields, waits or ends. False if it could not go on.
  virtual bool Resume(Rank rank) = 0;
  [[nodiscard]] virtual bool HasEnded(Rank rank) const = 0;
  // Whether every rank has exited with status 0.
  [[nodiscard]] virtual bool HasSucceeded() const = 0;
  [[nodiscard]] virtual bool HasChangedFiles() const = 0;
  virtual void Read(Rank rank, std::int64_t address, std::span<char> bytes) = 0;
  // Puts the program back at its start. False if the ranks of the run that ends may have seen each
  // other's variables, so that it has to be made again.
  virtual bool Rewind() = 0;

  // What the recorder's frames are offsets into: null outside all modules.
  virtual const char* ModuleOf(std::uintptr_t address, std::uintptr_t& load_bias) const = 0;

 protected:
  ~Stage() = default;
};

// Each message between a search and a worker follows its size. A program that cannot have workers
// sends an empty one, and then the reason.
inline constexpr int kBytesOfSize = 4;

// The worker's two entry points. The first is called before the program's state is saved.
inline constexpr char kOpenWorkerSymbol[] = "rmacheck_open_worker";
inline constexpr char kServeSymbol[] = "rmacheck_serve";
extern "C" recorder::Host* rmacheck_open_worker(int socket);
extern "C" void rmacheck_serve(Stage& stage);

}  // namespace rmacheck::mpilib
