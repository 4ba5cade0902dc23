#include "recorder/steering/channel.h"

#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "recorder/process/ending.h"
#include "recorder/process/modules.h"
#include "recorder/process/settings.h"
#include "recorder/process/spin_lock.h"
#include "recorder/protocol/host.h"

namespace rmacheck::recorder {
namespace {

using steering::Farewell;

// Others' operations may need this rank's progress, so it naps only briefly, at least at first.
constexpr int kShortNaps = 2000;
constexpr timespec kShortNap{.tv_nsec = 50'000};
constexpr timespec kLongNap{.tv_nsec = 1'000'000};

constexpr int kLockTries = 100'000;

int channel = -1;
int memory = -1;
pid_t owner = 0;
constinit SpinLock sending;

bool SharesProcess() { return settings.simulator != nullptr && settings.simulator->in_one_process; }

int Connect(const char* path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? socket : -1;
}

// rmacheck has gone, and nobody is left to let this rank go on.
[[noreturn]] void Quit() { _exit(1); }

}  // namespace

void OpenChannel(const char* path, Rank rank, Rank ranks) {
  if (CurrentHost() != nullptr) return;
  channel = Connect(path);
  if (channel < 0) {
    ReportUnrecorded(("it cannot reach the steering channel (" + std::string(strerror(errno)) +
                      "): every rank must run on the host, and as the user, that rmacheck does")
                         .c_str());
    Quit();
  }
  owner = getpid();
  // Through this file rmacheck reads window memory, to tell whether a loop sees anything new.
  memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  steering::Send(channel,
                 {.kind = steering::Kind::kHello,
                  .manner = SharesProcess()             ? steering::Manner::kSharesProcess
                            : settings.concurrent_calls ? steering::Manner::kThreaded
                                                        : steering::Manner::kPlain,
                  .event = {.rank = rank, .count = ranks},
                  .text = FindModule(ExecutableRange().begin).value_or(Module{}).path},
                 memory);
  if (!SharesProcess()) close(memory);
}

std::uint64_t HashOfOwnMemory(std::int64_t begin, std::int64_t end) {
  return steering::HashOfBytes(memory, begin, end);
}

void Tell(const steering::Message& message) {
  if (Host* const host = CurrentHost()) return host->Tell(message);
  const std::lock_guard guard(sending);
  if (!steering::Send(channel, message)) Quit();
}

steering::Message Listen(void (*make_progress)()) {
  for (Host* const host = CurrentHost(); host != nullptr; settings.simulator->yield()) {
    if (const steering::Message* const order = host->TakeOrder()) return *order;
  }
  pollfd source{.fd = channel, .events = POLLIN};
  if (SharesProcess()) settings.simulator->await_input(channel);
  for (std::int64_t naps = 0;
       !SharesProcess() &&
       ppoll(&source, 1, naps < kShortNaps ? &kShortNap : &kLongNap, nullptr) <= 0;
       ++naps)
    make_progress();
  std::optional<steering::Message> order = steering::Receive(channel);
  if (!order) Quit();
  return std::move(*order);
}

void GiveUp(const std::string& reason) {
  Tell({.kind = steering::Kind::kLost, .text = reason});
  if (CurrentHost() != nullptr) Listen(nullptr);
  for (pollfd source{.fd = channel, .events = POLLRDHUP}; poll(&source, 1, -1) <= 0;) {
  }
  Quit();
}

void Require(int result, const char* function) {
  if (result != 0) GiveUp(std::string(function) + " returned an error");
}

void SayFarewell(Ending ending, int number) {
  static constinit std::atomic<bool> said = false;
  if (owner != getpid() || ending == Ending::kComplaint || said.exchange(true)) return;
  static Farewell farewell;
  farewell.ending = static_cast<int>(ending);
  farewell.number = number;
  if (ending != Ending::kExit || number != 0) {
    static_assert(kMostFramesOfEnding <= Farewell::kMostFrames);
    ForEachFrameOfEnding([](const char* module, Word offset) {
      Farewell::Frame& frame = farewell.frames[farewell.frame_count++];
      std::strncpy(frame.module, module, sizeof frame.module - 1);
      frame.offset = offset;
    });
  }
  // The signal may have come while this very thread held the lock.
  for (int tries = 0; tries < kLockTries; ++tries) {
    if (!sending.try_lock()) continue;
    steering::Send(channel, farewell);
    return sending.unlock();
  }
}

}  // namespace rmacheck::recorder
