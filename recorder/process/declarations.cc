#include "recorder/process/declarations.h"

#include <mutex>
#include <optional>
#include <vector>

#include "recorder/files/file_calls.h"
#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

using instrument::Declaration;

SpinLock early_lock;
auto& early = *new std::vector<Declared>;

// Nothing for a declaration that is no event, or is of a later release.
std::optional<Event> EventOf(Declaration what, std::int64_t first, std::int64_t second) {
  switch (what) {
    case Declaration::kPoolAlloc:
      return Event{.op = Op::kPoolAlloc, .address = first, .size = second};
    case Declaration::kPoolFree:
      return Event{.op = Op::kPoolFree, .address = first};
    case Declaration::kPoolFreeAt:
      return Event{.op = Op::kPoolFree, .flags = flag::kHasMatch, .peer = second, .address = first};
    case Declaration::kHappensBefore:
      return Event{.op = Op::kRelease, .address = first};
    case Declaration::kHappensAfter:
      return Event{.op = Op::kAcquire, .address = first};
    case Declaration::kIntendRaces:
      return Event{.op = Op::kIntendRaces, .address = first, .size = second};
    case Declaration::kCheckRaces:
      return Event{.op = Op::kCheckRaces, .address = first, .size = second};
    case Declaration::kExpectErrors:
    case Declaration::kCheckErrors:
      break;
  }
  return std::nullopt;
}

}  // namespace

void OnDeclared(Declaration what, Word first, Word second, Origin origin) {
  const Unobserved unobserved;
  if (what == Declaration::kExpectErrors || what == Declaration::kCheckErrors)
    errors_are_expected = what == Declaration::kExpectErrors;
  const std::optional<Event> event =
      EventOf(what, static_cast<std::int64_t>(first), static_cast<std::int64_t>(second));
  if (!event) return;
  WriteFileEvents();
  const Declared declared{*event, StackCache::OfThisThread().Capture(origin)};
  if (Recording* recording = Recording::Current()) return recording->Declare(declared);
  if (FamilyOf(event->op) != Family::kMemory) return;
  const std::lock_guard guard(early_lock);
  early.push_back(declared);
}

void WriteEarlyDeclarations() {
  const std::lock_guard guard(early_lock);
  for (const Declared& declared : std::exchange(early, {})) Recording::Current()->Declare(declared);
}

}  // namespace rmacheck::recorder
