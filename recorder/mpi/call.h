// One modelled MPI call, on its way through the recorder.
#pragma once

#include <string_view>

#include "recorder/mpi/arguments.h"
#include "recorder/mpi/buffer.h"
#include "recorder/mpi/handles/objects.h"
#include "recorder/mpi/table.h"
#include "recorder/process/declarations.h"
#include "recorder/process/ending.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {

inline std::int64_t ToRank(int rank) {
  if (rank >= 0) return rank;
  return rank == MPI_ANY_SOURCE  ? kAny
         : rank == MPI_PROC_NULL ? kProcNull
         : rank == MPI_ROOT      ? kRoot
                                 : rank;
}

// A handler fills in `event`, then either Makes the call or Forwards it, and then adds the results.
// The Recording is locked throughout, except while the call runs in MPI.
class Call {
 public:
  // The thread has entered the Recording, and its errno was `saved_errno`. A call of the library's
  // own has the program's as its `parent`.
  Call(Recording& recording, Objects& objects, const Row& row, Invocation& invocation,
       int saved_errno, Call* parent = nullptr)
      : recording(recording),
        objects(objects),
        row(row),
        invocation_(invocation),
        parent_(parent),
        errno_(saved_errno) {
    event.op = row.op;
    event.form = row.form;
    event.flags = parent != nullptr ? flag::kInside : ExpectedErrorFlag();
    ++this_thread.depth;
  }
  // Keeps a finished call for MakeAgain, with its arguments in `kept`.
  Call(const Call& finished, Invocation& kept)
      : event(finished.event),
        recording(finished.recording),
        objects(finished.objects),
        row(finished.row),
        invocation_(kept = finished.invocation_),
        parent_(nullptr),
        errno_(0),
        index_(finished.index_),
        stage_(Stage::kDone),
        timed_(false),
        kept_(true) {}
  // Also runs when an error handler throws.
  ~Call() {
    if (!kept_) Leave();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  template <typename T>
  [[nodiscard]] T Argument(int position) const {
    return FromWord<T>(invocation_.arguments[position]);
  }
  template <typename T>
  [[nodiscard]] T LastArgument(int before = 0) const {
    return Argument<T>(row.arity - 1 - before);
  }

  // These find the entries of the arguments. A handle that the recorder never saw created gives the
  // null handle's entry, and turns the call into a `violation` or an `unmodelled` event.
  Communicators::Entry& Comm(MPI_Comm comm) {
    return Find(objects.communicators, comm, MPI_COMM_NULL, "communicator");
  }
  Windows::Entry& Win(MPI_Win win) { return Find(objects.windows, win, MPI_WIN_NULL, "window"); }
  Files::Entry& File(MPI_File file) { return Find(objects.files, file, MPI_FILE_NULL, "file"); }
  Messages::Entry& Message(MPI_Message message) {
    return Find(objects.messages, message, MPI_MESSAGE_NULL, "matched message");
  }
  Datatypes::Entry& Type(MPI_Datatype type) {
    Datatypes::Entry* entry = objects.datatypes.Find(type);
    return entry != nullptr && entry->alive ? *entry : FindRareType(type);
  }
  void SetReduction(MPI_Op op);
  // Returns the event's new details, for results to be added to.
  std::shared_ptr<Details> SetDetails(Details details) {
    auto shared = std::make_shared<Details>(std::move(details));
    event.details = shared;
    return shared;
  }
  template <typename Raw>
  [[gnu::cold]] void NoteUnknownHandle(Raw raw, Raw null, const char* noun) {
    // A library has more predefined datatypes and groups than the recorder knows.
    const bool all_known = std::string_view(noun) != "datatype" &&
                           std::string_view(noun) != "group" && !objects.incomplete &&
                           this_thread.callbacks == 0;
    never_created_ = all_known || CannotBeHandle(recording.blocks, raw, null);
    unknown_handle_ = noun;
  }

  // Writes what is illegal about the call, where its event cannot show that.
  [[gnu::cold]] void Violates(Violation rule, std::string_view argument = {},
                              std::int64_t value = 0);
  // For the pointer that ends the arguments, or comes this far before their end.
  void RequireOutput(std::string_view name, int before = 0) {
    if (LastArgument<void*>(before) == nullptr) [[unlikely]]
      Violates(Violation::kNullPointer, name);
  }

  // Describes a buffer. If it is `used`, the trace first learns of the block that it lies in.
  Buffer Describe(const void* address, std::int64_t count, MPI_Datatype type, bool used = true) {
    const Datatypes::Entry& entry = Type(type);
    const Layout& layout = entry.state->layout;
    Buffer buffer{.address = static_cast<std::int64_t>(ToWord(address)),
                  .count = count,
                  .type = entry.number};
    if (!used || count <= 0 || layout.size <= 0) return buffer;
    buffer.first = ToWord(address) + layout.true_lower_bound;
    if (layout.extent < 0) buffer.first += static_cast<Word>(count - 1) * layout.extent;
    buffer.bytes = static_cast<Word>(count) * layout.size;
    buffer.contiguous = entry.state->IsContiguous(count);
    if (buffer.first < kLowestAddress) [[unlikely]]
      Violates(Violation::kNullBuffer, "buffer", buffer.bytes);
    recording.blocks.Touch(buffer.first);
    if (!buffer.contiguous)
      buffer.may_span_blocks = TouchSpannedBlocks(recording.blocks, *entry.state, buffer);
    return buffer;
  }

  // The status or statuses that end the arguments. If the program ignores them, MPI is given
  // `substitute`, which must outlive the call.
  [[nodiscard]] bool IgnoresStatus() const;
  MPI_Status* RequireStatus(MPI_Status* substitute);

  // Writes the event and makes the call. False if it failed. `amended_later` promises that after a
  // success someone will Keep the event at index().
  bool Make(bool amended_later = false) {
    if (event.form == Form::kRequest || event.form == Form::kPersistent)
      return MakeRequest(amended_later) != nullptr;
    return MakeWithoutRequest(amended_later);
  }
  // Likewise for a call whose last argument receives a request. Null if it failed.
  Request* MakeRequest(bool amended_later = false);
  // Makes the call without writing anything, for one that may turn out to have done nothing.
  bool Forward() {
    if (thorough_) [[unlikely]]
      ForwardThoroughly();
    return RunInMpi(invocation_);
  }
  [[nodiscard]] bool CanBeKept() const {
    return !thorough_ && !timed_ && !changed_ && this_thread.callbacks == 0;
  }
  // For a kept call that is the latest event, and whose addresses and target have been changed.
  int MakeAgain(const Invocation& invocation, int saved_errno) {
    struct Leaving {
      Call& call;
      ~Leaving() { call.Leave(); }
    } const leaving{*this};
    ++this_thread.depth;
    errno_ = saved_errno;
    if (event.entered != 0) event.entered = recording.log.Now();
    index_ = recording.log.BeginAgain(event, index_);
    stage_ = Stage::kOpen;
    if (!RunInMpi(invocation)) [[unlikely]]
      Fail();
    return result_;
  }
  // Writes the event of a call that was forwarded, or that is not to be made at all.
  void WriteAfterwards();
  // Writes the results now, so that further events can follow.
  void Finish() {
    if (stage_ != Stage::kOpen) return;
    stage_ = Stage::kDone;
    if (changed_ || timed_ || !recording.log.IsLatest(index_)) return FinishWithResults();
    recording.log.Returned();
  }
  // Writes an event of this call's site that is complete in itself.
  std::uint64_t Write(Event other, bool amended_later = false);
  void WriteUnmodelled(std::string_view reason);

  // As late as can be: finding a new site takes microseconds.
  void TakeEntryTime() {
    Site();
    event.entered = recording.log.Now();
  }
  // For the operations, which return at once and in great numbers.
  void SkipReturnTime() { timed_ = false; }
  SiteId Site() {
    if (event.site == 0) event.site = recording.log.SiteOf(invocation_.origin);
    return event.site;
  }
  [[nodiscard]] std::uint64_t index() const { return index_; }
  [[nodiscard]] int result() const { return result_; }
  [[nodiscard]] bool has_unknown_handle() const { return unknown_handle_ != nullptr; }
  [[nodiscard]] Invocation Undiverted() const {
    Invocation real = invocation_;
    real.next = diverted_from;
    return real;
  }

  // Whether a call that the library makes inside this one is recorded.
  [[nodiscard]] bool Shows(const Row& inner) const;
  // The library's own events are about to follow. The Recording must be locked.
  void Open();
  [[nodiscard]] bool is_inside() const { return parent_ != nullptr; }

  // Around a callback of the program's, which may make calls of its own.
  void Suspend(bool for_error_handler);
  void Resume();

  Event event;
  Recording& recording;
  Objects& objects;
  const Row& row;
  MpiFunction diverted_from = nullptr;  // in a steered run
  bool is_illegal = false;              // the trace says why already
  int member = 0;                       // this rank, in the window that it creates

 private:
  enum class Stage : std::uint8_t { kUnwritten, kOpen, kDone };

  template <typename Table, typename Raw>
  typename Table::Entry& Find(Table& table, Raw raw, Raw null, const char* noun) {
    auto* entry = table.Find(raw);
    if (entry != nullptr && (entry->alive || !objects.incomplete || entry->predefined)) [[likely]]
      return *entry;
    NoteUnknownHandle(raw, null, noun);
    return *table.Find(null);
  }
  Datatypes::Entry& FindRareType(MPI_Datatype type);

  bool MakeWithoutRequest(bool amended_later) {
    if (unknown_handle_ != nullptr) [[unlikely]]
      return MakeWithUnknownHandle();
    Site();
    promised_ = amended_later;
    if (thorough_) [[unlikely]]
      PrepareThoroughly();
    index_ = recording.log.Begin(event, promised_);
    stage_ = Stage::kOpen;
    if (Forward()) [[likely]]
      return true;
    Fail();
    return false;
  }
  bool MakeWithUnknownHandle();
  bool RunInMpi(const Invocation& invocation) {
    this_thread.call = this;
    in_mpi_ = true;
    recording.Unlock();
    this_thread.busy = false;
    Errno() = errno_;
    result_ = invocation.Forward();
    Reenter();
    return result_ == MPI_SUCCESS;
  }
  void Leave() {
    if (in_mpi_) [[unlikely]]
      Abandon();
    Finish();
    --this_thread.depth;
    if (thorough_) [[unlikely]] {
      LeaveThoroughly();
    } else {
      recording.LeaveCall();
    }
    this_thread.busy = false;
    Errno() = errno_;
  }
  void Reenter() {
    errno_ = Errno();
    this_thread.busy = true;
    this_thread.call = parent_;
    recording.Lock();
    in_mpi_ = false;
    WithdrawEnding();
  }
  void PrepareThoroughly();
  void ForwardThoroughly();
  void FlushAccesses();
  void LeaveThoroughly();
  void Fail();
  void Abandon();
  void FinishWithResults();

  Invocation& invocation_;
  Call* const parent_;
  const bool thorough_ = settings.thorough;
  int errno_;
  int result_ = MPI_SUCCESS;
  std::uint64_t index_ = 0;
  const char* unknown_handle_ = nullptr;  // its kind
  Stage stage_ = Stage::kUnwritten;
  bool in_mpi_ = false;
  bool never_created_ = false;  // as far as can be told before the library has seen it
  bool promised_ = false;
  bool timed_ = true;
  bool changed_ = false;
  bool opened_ = false;
  bool written_afterwards_ = false;
  bool kept_ = false;
};

}  // namespace rmacheck::recorder
