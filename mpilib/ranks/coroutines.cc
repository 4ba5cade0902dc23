#include "mpilib/ranks/coroutines.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "mpilib/ranks/arena.h"

namespace rmacheck::mpilib {

namespace {

namespace context = boost::context;

constexpr std::size_t kLargestStack = 256 << 20;
// It is never touched, so that a frame which overruns its stack lands here and not in the next.
constexpr std::size_t kGuardBytes = 1 << 20;
constexpr suseconds_t kMicrosecondsPerTick = 2000;
// A rank that makes no call for this many ticks loses its turn even if it is not seen to spin.
constexpr int kMostTicks = 500;

constinit Coroutines* coroutines = nullptr;

std::size_t StackSize() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min<std::size_t>(limit.rlim_cur, kLargestStack) / kGuardBytes * kGuardBytes +
         2 * kGuardBytes;
}

// The kernel limits the number of mappings, so in a huge job the later stacks have no guards.
char* MapStacks(std::size_t size, Rank ranks) {
  constexpr Rank kMostGuards = 8192;
  void* const range = mmap(nullptr, size * ranks, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (range == MAP_FAILED) throw std::bad_alloc();
  madvise(range, size * ranks, MADV_NOHUGEPAGE);
  for (Rank rank = 0; rank < std::min(ranks, kMostGuards); ++rank)
    mprotect(static_cast<char*>(range) + rank * size, kGuardBytes, PROT_NONE);
  return static_cast<char*>(range);
}

struct KeptStack {
  void deallocate(context::stack_context& /*stack*/) {}
};

// Programs reorder and cut up their arguments, and add to their environment.
char** CopyOf(char* const* words, bool with_texts) {
  std::size_t count = 0;
  while (words[count] != nullptr) ++count;
  const auto allocate = [](std::size_t size) {
    return program_arena.Allocate(size, alignof(std::max_align_t), true);
  };
  auto* const copy = static_cast<char**>(allocate((count + 1) * sizeof(char*)));
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t size = with_texts ? std::strlen(words[i]) + 1 : 0;
    copy[i] =
        with_texts ? static_cast<char*>(std::memcpy(allocate(size), words[i], size)) : words[i];
  }
  return copy;
}

}  // namespace

Coroutines::Coroutines(const Program& program, const Modules& modules)
    : program_(program),
      modules_(modules),
      stack_size_(StackSize()),
      stacks_(MapStacks(stack_size_, job->scheduler.ranks())),
      coroutines_(new Coroutine[job->scheduler.ranks()], job->scheduler.ranks()),
      memory_(modules.variables, job->scheduler.ranks()) {
  job->ranks = coroutines = this;
  heap_of_ranks = &program_arena;
  rmacheck_simulator.in_one_process = true;
  rmacheck_simulator.await_input = [](int descriptor) { coroutines->AwaitInput(descriptor); };
}

Coroutines* Coroutines::Current() {
  return coroutines != nullptr && coroutines->in_rank_ ? coroutines : nullptr;
}

std::span<char> Coroutines::stack() const {
  return {stacks_ + this_rank * stack_size_ + kGuardBytes, stack_size_ - kGuardBytes};
}

void Coroutines::RunDestructors() {
  for (const auto destructor : coroutines->modules_.destructors) destructor();
}

// Each rank has its own libc, and so its own list of what `exit` calls.
void Coroutines::RunProgram() {
  is_busy = false;
  environ = CopyOf(environ, false);
  NameRank();
  WatchHeap(true);
  const auto last = [](int status, void* /*data*/) {
    fflush_unlocked(nullptr);
    coroutines->Exit(status);
  };
  on_exit(last, nullptr);
  program_.start(program_.main, program_.argc, CopyOf(program_.argv, true), program_.init,
                 program_.fini, RunDestructors, program_.stack_end);
}

void Coroutines::Exit(int status) {
  is_busy = true;
  job->End(this_rank, status & 0xff);
  for (;;) Pass({});
}

bool Coroutines::Resume(Rank rank) {
  Coroutine& coroutine = coroutines_[rank];
  if (job->scheduler.HasEnded(rank) || (coroutine.ready != nullptr && !(*coroutine.ready)()))
    return false;
  if (rank != memory_.resident()) {
    memory_.Scan(!scans_all_);
    memory_.Load(rank);
  }
  this_rank = rank;
  ++calls_;
  if (!coroutine.fiber) {
    const std::span<char> room = stack();
    const context::stack_context whole{.size = room.size(), .sp = room.data() + room.size()};
    coroutine.fiber =
        context::fiber(std::allocator_arg, context::preallocated(whole.sp, whole.size, whole),
                       KeptStack(), [this](context::fiber&& caller) {
                         caller_ = std::move(caller);
                         RunProgram();
                         return context::fiber();
                       });
  }
  in_rank_ = true;
  coroutine.fiber = std::move(coroutine.fiber).resume();
  in_rank_ = false;
  return true;
}

void Coroutines::Enter() {
  is_busy = true;
  ++calls_;
  ++coroutines_[this_rank].depth;
}

void Coroutines::Leave() { is_busy = --coroutines_[this_rank].depth > 0; }

void Coroutines::Pass(const Condition& ready) {
  coroutines_[this_rank].ready = ready ? &ready : nullptr;
  caller_ = std::move(caller_).resume();
}

// A rank that comes back to the same registers without a call is waiting for another's store.
// Giving its turn away only then keeps the order of calls independent of time.
void Coroutines::OnTick(int /*signal*/, siginfo_t* /*cause*/, void* context) {
  static std::int64_t calls_seen = 0;
  static int ticks = 0;
  static std::array<std::size_t, 64> states;
  if (Current() == nullptr || is_busy) return;
  if (std::exchange(calls_seen, coroutines->calls_) != calls_seen) ticks = 0;
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  const std::size_t state =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(&registers), sizeof registers});
  const bool spins =
      std::ranges::count(std::span(states).first(std::min<std::size_t>(ticks, states.size())),
                         state) > 0;
  states[ticks++ % states.size()] = state;
  if (!spins && ticks < kMostTicks) return;
  coroutines->Enter();
  coroutines->Pass({});
  coroutines->Leave();
}

void Coroutines::AwaitInput(int descriptor) {
  Enter();
  inputs_.resize(coroutines_.size(), {.fd = -1});
  pollfd& input = inputs_[this_rank] = {.fd = descriptor, .events = POLLIN};
  Pass([&] { return input.revents != 0; });
  input.fd = -1;
  Leave();
}

// A job with a rank that awaits input is not stuck.
void Coroutines::PollInputs() {
  constexpr int kMillisecondsPerNap = 10;
  if (std::ranges::none_of(inputs_, [](const pollfd& input) { return input.fd >= 0; })) return;
  const bool is_idle = std::exchange(calls_at_poll_, calls_) == calls_;
  poll(inputs_.data(), inputs_.size(), is_idle ? kMillisecondsPerNap : 0);
  job->scheduler.NoteProgress();
}

int Coroutines::Run() {
  struct sigaction action {};
  action.sa_sigaction = OnTick;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  sigaction(SIGVTALRM, &action, nullptr);
  const itimerval timer{{0, kMicrosecondsPerTick}, {0, kMicrosecondsPerTick}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
  is_busy = true;
  std::int64_t polled_in = 0;
  while (const std::optional<Rank> next = job->scheduler.Next()) {
    if (std::exchange(polled_in, job->scheduler.round()) != job->scheduler.round()) PollInputs();
    if (Resume(*next)) job->scheduler.NoteProgress();
  }
  return job->scheduler.Conclude();
}

bool Coroutines::Read(Rank rank, const ByteSet& from, char* to) {
  from.ForEachRun([&, rank](ByteRange run) {
    for (std::span<char> part; run.begin < run.end; run.begin += std::ssize(part)) {
      part = memory_.Locate(rank, reinterpret_cast<char*>(run.begin), run.end - run.begin);
      to = std::ranges::copy(part, to).out;
    }
  });
  return true;
}

bool Coroutines::Write(Rank rank, const char* from, const ByteSet& to) {
  to.ForEachRun([&, rank](ByteRange run) {
    for (std::span<char> part; run.begin < run.end;
         run.begin += std::ssize(part), from += part.size()) {
      part = memory_.Locate(rank, reinterpret_cast<char*>(run.begin), run.end - run.begin);
      std::memcpy(part.data(), from, part.size());
    }
  });
  return true;
}

}  // namespace rmacheck::mpilib
