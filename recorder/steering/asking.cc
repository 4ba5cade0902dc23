#include "recorder/steering/asking.h"

#include <unwind.h>

#include <set>

#include "recorder/accesses/hooks.h"
#include "recorder/files/file_calls.h"
#include "recorder/process/ending.h"
#include "recorder/process/modules.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

auto& libraries = *new std::vector<SteeredLibrary>;
auto& told_sites = *new std::set<SiteId>;
constinit std::atomic<pthread_t> caller = 0;  // the thread that is in a call
constinit pthread_t main_thread = 0;
constinit std::int64_t last_id = 0;

#ifdef __x86_64__
constexpr std::array kPreservedRegisters = {3, 6, 12, 13, 14, 15};
#else
constexpr std::array<int, 0> kPreservedRegisters = {};
#endif

// Of where the caller of MPI would keep a loop's counter.
std::int64_t Fingerprint(Origin origin) {
  struct Search {
    Word return_address;
    std::string state;
  } search{origin.return_address};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& search = *static_cast<Search*>(data);
        if (_Unwind_GetIP(context) != search.return_address) return _URC_NO_REASON;
        for (const int number : kPreservedRegisters)
          search.state += std::to_string(_Unwind_GetGR(context, number));
        const Range frames{_Unwind_GetCFA(context), ThreadStack().end};
        if (ThreadStack().Contains(frames.begin))
          search.state.append(reinterpret_cast<const char*>(frames.begin), frames.size());
        return _URC_END_OF_STACK;
      },
      &search);
  return static_cast<std::int64_t>(std::hash<std::string>()(search.state));
}

// Nothing if this thread cannot ask now.
std::optional<SiteId> TellSiteBetweenCalls(Origin origin) {
  Recording* const recording = Recording::Current();
  if (steering_has_ended || caller != 0 || pthread_self() != main_thread || recording == nullptr ||
      !recording->TryEnterBetweenCalls())
    return std::nullopt;
  const SiteId site = TellSite(recording->log, origin);
  recording->LeaveCall();
  return site;
}

// To the search, a round of such a loop is a probe that finds nothing, and looks at the windows.
void AskInSpin(Origin origin) {
  const std::optional<SiteId> site = TellSiteBetweenCalls(origin);
  if (!site) return;
  Ask({.event = {.op = Op::kProbe,
                 .form = Form::kRequest,
                 .site = *site,
                 .object = kCommSelf,
                 .source_tag = INT32_MAX}},
      origin);
}

bool AskAboutName(Event event, Origin origin) {
  const std::optional<SiteId> site = TellSiteBetweenCalls(origin);
  if (!site) return false;
  event.site = *site;
  return !Ask({.event = std::move(event)}, origin).empty();
}

}  // namespace

void MakeAllProgress() {
  for (const SteeredLibrary& library : libraries) library.make_progress();
}

void StartSteering(Rank rank, Rank ranks) {
  OpenChannel(settings.steering_channel, rank, ranks);
  ending_listener = SayFarewell;
  main_thread = pthread_self();
  spin_listener = AskInSpin;
  name_listener = AskAboutName;
}

void AddSteeredLibrary(SteeredLibrary library) { libraries.push_back(library); }

std::int64_t NewDeferredId() { return ++last_id; }

SiteId TellSite(EventLog& log, Origin origin) {
  Stack* const stack = StackCache::OfThisThread().Capture(origin);
  const SiteId site = log.SiteOf(stack);
  if (CurrentHost() == nullptr && told_sites.insert(site).second)
    Tell({.kind = Kind::kSite, .event = {.site = site}, .frames = RawFramesOf(*stack)});
  return site;
}

std::vector<std::int64_t> Ask(steering::Message message, Origin origin) {
  message.kind = Kind::kCall;
  Tell(message);
  for (;;) {
    steering::Message order = Listen(MakeAllProgress);
    for (const SteeredLibrary& library : libraries) library.carry_out(order);
    if (order.kind == Kind::kGo) return std::move(order.numbers);
    steering::Message done{.kind = Kind::kDone};
    if (order.kind == Kind::kFingerprint) done.id = Fingerprint(origin);
    if (order.kind == Kind::kHashMemory)
      done.id =
          static_cast<std::int64_t>(HashOfOwnMemory(order.numbers.at(0), order.numbers.at(1)));
    Tell(done);
  }
}

Turn::Turn() {
  if (!caller.compare_exchange_strong(outer_, pthread_self()) && outer_ != pthread_self())
    GiveUp("two of its threads call MPI at once");
}

Turn::~Turn() { caller = outer_; }

}  // namespace rmacheck::recorder
