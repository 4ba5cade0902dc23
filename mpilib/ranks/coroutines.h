// The ranks as coroutines of one process, each with its own stack and variables.
#pragma once

#include <poll.h>
#include <boost/context/fiber.hpp>
#include <csignal>

#include "mpilib/ranks/private_memory.h"
#include "mpilib/ranks/ranks.h"

namespace rmacheck::mpilib {

class Coroutines final : public Ranks {
 public:
  // The ranks start from the variables as they are now.
  Coroutines(const Program& program, const Modules& modules);

  // The job's exit status.
  int Run();

  // For whoever takes the scheduler's place. False if the rank has ended or cannot go on.
  bool Resume(Rank rank);
  [[nodiscard]] PrivateMemory& memory() { return memory_; }
  // Looks for changes only in the program's own variables at a switch, and leaves the rest to the
  // caller.
  void ScanOnlyProgram() { scans_all_ = false; }

  // Null unless a coroutine is calling.
  static Coroutines* Current();
  [[noreturn]] void Exit(int status);
  [[nodiscard]] std::span<char> stack() const;
  // The other ranks run until the descriptor can be read.
  void AwaitInput(int descriptor);

  void Enter() override;
  void Leave() override;
  void Quit() override {}
  void Pass(const Condition& ready) override;
  bool CanSleep() override { return Current() != nullptr; }
  bool Read(Rank rank, const ByteSet& from, char* to) override;
  bool Write(Rank rank, const char* from, const ByteSet& to) override;

 private:
  struct Coroutine {
    boost::context::fiber fiber;  // while it is suspended
    const Condition* ready = nullptr;
    int depth = 0;
  };

  void RunProgram();
  void PollInputs();
  static void RunDestructors();
  static void OnTick(int signal, siginfo_t* cause, void* context);

  const Program program_;
  const Modules& modules_;
  std::size_t stack_size_;
  char* stacks_;
  // It lies in the library's arena, and is rolled back with that.
  std::span<Coroutine> coroutines_;
  std::vector<pollfd> inputs_;  // by rank; negative if it awaits none
  boost::context::fiber caller_;
  PrivateMemory memory_;
  bool scans_all_ = true;
  bool in_rank_ = false;
  std::int64_t calls_ = 0;
  std::int64_t calls_at_poll_ = 0;
};

}  // namespace rmacheck::mpilib
