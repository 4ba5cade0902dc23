#include "mpilib/ranks/processes.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <deque>

#include <stdexcept>

#include "mpilib/ranks/arena.h"
#include "mpilib/ranks/ranks.h"

namespace rmacheck::mpilib {

namespace {

constexpr long kNanosecondsPerLook = 10'000'000;
// A rank that makes no call for this many looks may be waiting for another, and loses its turn.
constexpr int kLooksAtFirst = 100;
constexpr int kLooksLater = 3;
constexpr int kLooksAfterFailure = 10;
constexpr long kNanosecondsPerNap = 200'000;

thread_local int depth = 0;

class Signal {
 public:
  Signal() {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&condition_, &attributes);
  }

  void Send() { pthread_cond_broadcast(&condition_); }
  void Wait(pthread_mutex_t& mutex) { pthread_cond_wait(&condition_, &mutex); }
  void Nap(pthread_mutex_t& mutex) {
    timespec end{};
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_nsec += kNanosecondsPerNap;
    end = {end.tv_sec + end.tv_nsec / 1'000'000'000, end.tv_nsec % 1'000'000'000};
    pthread_cond_clockwait(&condition_, &mutex, CLOCK_MONOTONIC, &end);
  }

 private:
  pthread_cond_t condition_;
};

// The ranks take turns, as coroutines do, until a second thread of one calls MPI. From then on they
// run side by side, since nothing tells what a thread outside the library is waiting for.
class Processes final : public Ranks {
 public:
  Processes() : members_(job->scheduler.ranks()), side_by_side_(job->scheduler.is_steered()) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&mutex_, &attributes);
  }

  void Start() {
    const pid_t supervisor = getpid();
    sigset_t child_signal, before;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &before);
    rmacheck_simulator.making_ranks = true;
    for (this_rank = 0; this_rank < std::ssize(members_); ++this_rank) {
      const pid_t process = fork();
      if (process < 0)
        throw std::runtime_error(std::string("cannot start a rank: ") + std::strerror(errno));
      if (process > 0) {
        members_[this_rank].process = process;
        continue;
      }
      rmacheck_simulator.making_ranks = false;
      sigprocmask(SIG_SETMASK, &before, nullptr);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      // The other ranks, which descend from the supervisor, may read and write this one's memory.
      prctl(PR_SET_PTRACER, supervisor);
      members_[this_rank].process = getpid();
      members_[this_rank].thread = pthread_self();
      NameRank();
      Enter();
      return Leave();
    }
    Supervise(child_signal);
  }

  void Enter() override {
    if (depth++ > 0) return;
    pthread_mutex_lock(&mutex_);
    ++calls_;
    self().away = false;
    if (pthread_self() != self().thread) RunSideBySide();
    WaitForTurn();
  }

  void Leave() override {
    if (--depth > 0) return;
    if (side_by_side_) change_.Send();
    pthread_mutex_unlock(&mutex_);
  }

  void Quit() override {
    depth = 1;
    Leave();
  }

  void Pass(const Condition& ready) override {
    for (bool first = true; first || (ready && !ready()); first = false) {
      ++calls_;
      if (!side_by_side_) {
        HandOver();
        WaitForTurn();
        continue;
      }
      if (first) change_.Send();
      job->scheduler.EndRound();
      if (ready) {
        change_.Nap(mutex_);
      } else {
        pthread_mutex_unlock(&mutex_);
        sched_yield();
        pthread_mutex_lock(&mutex_);
      }
    }
    job->scheduler.NoteProgress();
  }

  bool CanSleep() override {
    return depth == 0 && __libc_single_threaded != 0 && !side_by_side_ &&
           getpid() == self().process;
  }

  bool Read(Rank rank, const ByteSet& from, char* to) override {
    return Copy(rank, from, to, false);
  }
  bool Write(Rank rank, const char* from, const ByteSet& to) override {
    return Copy(rank, to, const_cast<char*>(from), true);
  }

 private:
  struct Member {
    pid_t process = 0;
    pthread_t thread{};
    Signal turn;
    std::optional<int> status;
    bool away = false;  // it has lost its turn outside the library
  };

  Member& self() { return members_[this_rank]; }

  void WaitForTurn() {
    while (!side_by_side_ && turn_ != this_rank) self().turn.Wait(mutex_);
  }

  void RunSideBySide() {
    if (std::exchange(side_by_side_, true)) return;
    for (Member& member : members_) member.turn.Send();
  }

  // If the next rank is away, the supervisor tries again.
  void HandOver() {
    const std::optional<Rank> next = job->scheduler.Next();
    turn_ = next.value_or(-1);
    over_ = !next;
    if (next) members_[*next].turn.Send();
  }

  bool Copy(Rank rank, const ByteSet& bytes, char* local, bool writes) {
    std::vector<iovec> runs;
    std::size_t size = 0;
    bool whole = true;
    const auto flush = [&] {
      const iovec here{local, size};
      whole &= (writes ? process_vm_writev : process_vm_readv)(members_[rank].process, &here, 1,
                                                               runs.data(), runs.size(),
                                                               0) == static_cast<ssize_t>(size);
      local += std::exchange(size, 0);
      runs.clear();
    };
    const bool direct =
        rank == this_rank || exposed_arena.Holds(reinterpret_cast<void*>(bytes.begin()));
    bytes.ForEachRun([&](ByteRange run) {
      // The kernel moves less than 2 GB at once.
      for (std::size_t length = 0; run.begin < run.end;
           run.begin += static_cast<std::int64_t>(length)) {
        auto* const there = reinterpret_cast<char*>(run.begin);
        length = std::min<std::size_t>(run.end - run.begin, INT_MAX / 4);
        if (direct) {
          std::memmove(writes ? there : local, writes ? local : there, length);
          local += length;
          continue;
        }
        runs.push_back({there, length});
        size += length;
        if (runs.size() == IOV_MAX || size >= INT_MAX / 4) flush();
      }
    });
    if (!runs.empty()) flush();
    return whole;
  }

  // Returns the status of a rank that was killed. It does not have the mutex, so it cannot
  // allocate.
  std::optional<int> Reap() {
    int status = 0;
    for (pid_t process; (process = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto member = std::ranges::find(members_, process, &Member::process);
      if (member == members_.end()) continue;
      if (WIFSIGNALED(status)) return 128 + WTERMSIG(status);
      member->status = WEXITSTATUS(status);
    }
    return std::nullopt;
  }

  void Look(bool timed_out) {
    Rank ended = 0;
    bool failed = false;
    for (Rank rank = 0; rank < std::ssize(members_); ++rank) {
      const std::optional<int> status = members_[rank].status;
      if (!status) continue;
      if (!job->scheduler.HasEnded(rank)) job->End(rank, *status);
      ++ended;
      failed |= !job->finalized[rank];
    }
    if (side_by_side_) {
      over_ =
          ended == std::ssize(members_) || (failed && ++looks_since_failure_ > kLooksAfterFailure);
      return;
    }
    if (over_) return;
    idle_looks_ =
        std::exchange(calls_seen_, calls_) != calls_ ? 0 : idle_looks_ + (timed_out ? 1 : 0);
    if (idle_looks_ > patience_) {
      members_[turn_].away = true;
      patience_ = kLooksLater;
    }
    if (members_[turn_].away) job->scheduler.NoteProgress();
    if (members_[turn_].away || members_[turn_].status) {
      idle_looks_ = 0;
      HandOver();
    }
  }

  // The ranks die with it. It does not wait long for the mutex, which a rank may have died with.
  [[noreturn]] void Supervise(const sigset_t& child_signal) {
    pthread_mutex_lock(&mutex_);
    HandOver();
    pthread_mutex_unlock(&mutex_);

    for (;;) {
      const timespec look{.tv_nsec = kNanosecondsPerLook};
      const bool timed_out = sigtimedwait(&child_signal, nullptr, &look) < 0;
      if (const std::optional<int> status = Reap()) _exit(*status);
      timespec end{};
      clock_gettime(CLOCK_REALTIME, &end);
      ++end.tv_sec;
      if (pthread_mutex_timedlock(&mutex_, &end) != 0) continue;
      Look(timed_out);
      if (over_) _exit(job->scheduler.Conclude());
      pthread_mutex_unlock(&mutex_);
    }
  }

  std::deque<Member> members_;
  pthread_mutex_t mutex_;
  Signal change_;
  Rank turn_ = -1;
  bool side_by_side_;
  bool over_ = false;
  std::int64_t calls_ = 0;
  // The supervisor's.
  std::int64_t calls_seen_ = 0;
  int idle_looks_ = 0;
  int patience_ = kLooksAtFirst;
  int looks_since_failure_ = 0;
};

void ShareVariables(std::span<char> variables) {
  const Word page = getpagesize();
  const std::size_t head = reinterpret_cast<Word>(variables.data()) % page;
  const std::size_t size = head + variables.size();
  void* const copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) throw std::bad_alloc();
  std::memcpy(copy, variables.data() - head, size);
  // UCX puts its own mremap in place of libc's, and that drops the last argument.
  if (syscall(SYS_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
              variables.data() - head) == -1)
    throw std::bad_alloc();
}

}  // namespace

void RunAsProcesses(const Modules& modules) {
  ShareVariables(modules.of_library);
  auto* const processes = new Processes;
  job->ranks = processes;
  processes->Start();
}

}  // namespace rmacheck::mpilib
