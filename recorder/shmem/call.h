// One OpenSHMEM call, on its way through the recorder.
#pragma once

#include <string_view>

#include "recorder/process/recording.h"
#include "recorder/shmem/arguments.h"
#include "recorder/shmem/pe.h"

namespace rmacheck::recorder {

// A handler fills in `event`, then either Makes the call or Forwards it, and then adds the results.
// The Recording is locked throughout, except while the call runs in the library.
class ShmemCall : public ShmemArguments {
 public:
  // The thread has entered the Recording, and its errno was `saved_errno`.
  ShmemCall(Recording& recording, ShmemInvocation& invocation, int saved_errno);
  ~ShmemCall();
  ShmemCall(const ShmemCall&) = delete;

  // These give null, and write a violation, for a handle that is invalid or was never created.
  ShmemContext* FindContext();
  std::shared_ptr<const Team> FindTeam();
  // Among all PEs. It is out of range if the call's is.
  [[nodiscard]] std::int64_t PeIn(const Team& team) const;
  // The datatype of elements that lie `stride` apart, and how many of it `count` of them are.
  std::pair<Handle, std::int64_t> Elements(std::int64_t count, std::int64_t stride);

  void TakeEntryTime() { event.entered = recording.log.Now(); }
  // Writes the event and makes the call. `amended_later` promises that someone will Keep it.
  void Make(bool amended_later = false);
  // Makes the call without writing anything, for one that may turn out to have done nothing.
  void Forward();
  // Writes the results now, so that further events can follow.
  void Finish();
  // Writes an event of this call's site that is complete in itself.
  void Write(Event other);
  // Likewise for one that a steered run has to hear of.
  void WriteCreation(const Event& creation);
  void Violates(Violation rule, std::string_view argument = {}, std::int64_t value = 0);

  [[nodiscard]] std::uint64_t index() const { return index_; }

  [[nodiscard]] bool is_open() const { return open_; }

  Event event;
  Recording& recording;
  Pe& pe;
  bool timed = true;  // as it returns

 private:
  void Prepare(Event& next);

  int errno_;
  std::uint64_t index_ = 0;
  bool open_ = false;
  bool promised_ = false;
};

// By Routine.
void RecordOperation(ShmemCall& call);
void RecordOrdering(ShmemCall& call);
void RecordLock(ShmemCall& call);
void RecordWait(ShmemCall& call);
void RecordCollective(ShmemCall& call);
void RecordHeapCall(ShmemCall& call);
void RecordPointer(ShmemCall& call);
void RecordContextCreation(ShmemCall& call);
void RecordContextDestruction(ShmemCall& call);
void RecordSplit(ShmemCall& call);
void RecordTeamDestruction(ShmemCall& call);

// The call has completed the calling thread's operations on the context.
void CompleteFetches(ShmemCall& call, ShmemContext& context);
// Writes which of the words that waits have seen hold another value now.
void LookAtSeenWords(ShmemCall& call);
// Gives a team whose members the trace has yet to hear of its number.
std::shared_ptr<const Team> JoinTeam(ShmemCall& call, Team team, Word sync_array);
// The PEs of one of the library's teams.
std::vector<std::int64_t> MembersOfTeam(const Pe& pe, Word team);

}  // namespace rmacheck::recorder
