// The order among a process's threads and tasks. It is followed here, in vector clocks, so that the
// trace needs an event only where a synchronisation carries news of other events.
#pragma once

#include <cstdint>
#include <vector>

#include "recorder/process/modules.h"
#include "recorder/process/spin_lock.h"

namespace rmacheck::recorder {

// How many releases of each lane are known to have happened.
class ThreadClock {
 public:
  [[nodiscard]] std::uint32_t Of(std::size_t lane) const {
    return lane < releases_.size() ? releases_[lane] : 0;
  }
  [[nodiscard]] bool empty() const { return releases_.empty(); }
  [[nodiscard]] bool Includes(const ThreadClock& other) const;
  void Set(std::size_t lane, std::uint32_t releases);
  void Join(const ThreadClock& other);

 private:
  std::vector<std::uint32_t> releases_;
};

// A thread, an OpenMP task or a section: code whose only order is its own and what it acquires.
struct Strand {
  ThreadClock knows;
  std::int32_t lane = -1;  // until it first has something to write
  bool learned = false;    // something that its lane may not have acquired
  bool wrote = false;      // perhaps, since its latest release
};

namespace openmp {
struct Task;
}

struct ThreadOrder {
  Strand own;
  Strand* strand = &own;
  openmp::Task* task = nullptr;  // null outside parallel regions
  ThreadClock history;           // of the tasks and sections that it has run
  bool next_task_is_undeferred = false;
  Word section_bound = 0;  // Clang's code loads this word between two sections

  static ThreadOrder& OfThisThread() {
    return this_thread.order != nullptr ? *this_thread.order : Create();
  }

 private:
  static ThreadOrder& Create();
};

// Something that strands synchronise through.
class Signal {
 public:
  void Release();
  void Acquire();

 private:
  SpinLock lock_;
  ThreadClock knows_;
};

// All of these act for the current strand of a thread that is Unobserved.

// Until the program starts a thread or a parallel region, there is no order to follow.
bool IsConcurrent();
void BecomeConcurrent();

// Through the Signal of a mutex, an atomic word or the like.
void Release(Word object);
void Acquire(Word object);

// What is known once all that the strand has done so far is.
const ThreadClock& Publish();
void Learn(const ThreadClock& news);

void SwitchTo(Strand& strand);
// Gives its lane up, and returns what Publish does.
ThreadClock EndStrand();

}  // namespace rmacheck::recorder
