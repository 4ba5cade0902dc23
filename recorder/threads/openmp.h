// The order that OpenMP's constructs give, whichever runtime carries them out. A task or section is
// a strand of its own, even where it happens to run on the same thread as another.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "recorder/threads/strand.h"

namespace rmacheck::recorder::openmp {

struct Team {
  ThreadClock start;
  Signal barriers[2];  // by turns: one thread may be at the next before another has left this
  Signal ordered;
  Range shared_variables;
};

struct Dependence {
  Word address = 0;
  bool writes = false;
};

// What the creator of an explicit task passes on to it.
struct InheritedTaskState {
  std::shared_ptr<Team> team;
  int barriers = 0;                // how many the team has passed
  std::shared_ptr<Signal> parent;  // for the creator's taskwait
  std::shared_ptr<Signal> group;
  ThreadClock knows;
  std::vector<Dependence> dependences;
  Strand* strand = nullptr;  // the creator's, if that waits for the task
  bool final = false;
};

// An implicit task is one thread's share of a parallel region.
struct Task {
  InheritedTaskState inherited;
  Strand own;
  Strand* strand = &own;
  bool started = false;
  std::shared_ptr<Signal> children;
  std::vector<std::shared_ptr<Signal>> groups;

  // Of an implicit task.
  Task* outer = nullptr;
  Word frame = 0;  // its own variables lie below this address
  bool numbered = false;
  std::optional<Strand> section;
  ThreadClock sections;  // those that have ended
  std::vector<Range> allocations;
  std::vector<Range> used_by_section;
  std::vector<Range> used_by_sections;
};

// All of these act for the current task of a thread that is Unobserved. Outside a parallel region
// there is none, and they do nothing.

std::shared_ptr<Team> Fork();
void Join(Team& team);
void BeginImplicitTask(Task& task, std::shared_ptr<Team> team, Word frame);
void EndImplicitTask(Task& task);
void ArriveAtBarrier();
void LeaveBarrier();
void BeginOrdered();
void EndOrdered();

// Ends the section that is running, if any, and begins another.
void NextSection();
void EndSections();

// Nothing outside a parallel region, where a task is a plain call.
std::optional<InheritedTaskState> CreateTask(bool undeferred, bool final);
// Starts the task or goes on with it. Null stands for the code outside all parallel regions.
void Resume(Task* task);
void EndTask();
void WaitForChildren();
void WaitFor(const std::vector<Dependence>& dependences);
void BeginGroup();
void EndGroup();

// Tasks and sections on one thread share that thread's private memory, which they would not on
// different threads. One that uses it is therefore ordered after those that ran here before.
void NoteThreadNumber();
void NoteAllocation(Range block);
void NoteUse(Range memory);
void NoteEndOfLife(Range variables);

}  // namespace rmacheck::recorder::openmp
