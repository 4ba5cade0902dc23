// A Put or Get that the program makes again and again, with only its addresses and target changed.
// Such a call takes less time in MPI than a handler does, so the latest one is kept and made anew.
#pragma once

#include <optional>

#include "recorder/mpi/call.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class Loop {
 public:
  // `call` is a plain Put or Get that has succeeded, and whose event holds no value.
  void Consider(Call& call, const Buffer& origin) {
    if (std::exchange(latest_site_, call.event.site) == call.event.site && call.CanBeKept())
      Keep(call, origin);
  }

  // Nothing has been written since the kept call, so its handles still mean the same.
  [[nodiscard]] bool Continues(const Recording& recording, const Invocation& next) {
    const auto same = [&](int position) {
      return next.arguments[position] == kept_.arguments[position];
    };
    return next.row == kept_.row && recording.log.IsLatest(call_->index()) && same(kCount) &&
           same(kType) && same(kTargetCount) && same(kTargetType) && same(kWindow) &&
           next.arguments[kAddress] + to_first_byte_ >= kLowestAddress &&
           FromWord<int>(next.arguments[kTarget]) >= 0 && call_->CanBeKept() && IsAtSameSite(next);
  }

  // The thread has entered the Recording, as for a Call.
  int Make(const Invocation& next, int saved_errno) {
    Event& event = call_->event;
    event.address = static_cast<std::int64_t>(next.arguments[kAddress]);
    event.peer = FromWord<int>(next.arguments[kTarget]);
    event.offset = FromWord<MPI_Aint>(next.arguments[kDisplacement]);
    call_->recording.blocks.Touch(next.arguments[kAddress] + to_first_byte_);
    return call_->MakeAgain(next, saved_errno);
  }

 private:
  enum { kAddress, kCount, kType, kTarget, kDisplacement, kTargetCount, kTargetType, kWindow };

  [[nodiscard]] bool IsAtSameSite(const Invocation& next) const {
    return StackCache::OfThisThread().Capture(next.origin)->site == call_->event.site;
  }

  [[gnu::noinline]] void Keep(Call& call, const Buffer& origin) {
    call.Finish();
    call_.emplace(call, kept_);
    to_first_byte_ = origin.first - origin.address;
  }

  Invocation kept_{.row = -1};
  std::optional<Call> call_;
  Word to_first_byte_ = 0;
  SiteId latest_site_ = 0;
};

// Never destroyed, as other libraries' destructors may still call MPI.
inline Loop& latest_loop = *new Loop;

}  // namespace rmacheck::recorder
