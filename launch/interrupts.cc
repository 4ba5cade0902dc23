#include "launch/interrupts.h"

#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>

namespace rmacheck {
namespace {

std::atomic<int> channels[kMostJobsAtOnce];  // each plus one, so that zero is none
std::atomic<int> latest = 0;

std::mutex mutex;  // for the next two, and for changing `channels`
int relays = 0;
std::map<int, struct sigaction> earlier_actions;

void Relay(int signal) {
  const int saved_errno = errno;
  latest = signal;
  for (const std::atomic<int>& slot : channels) {
    if (const int channel = slot - 1; channel >= 0) PassOn(signal, channel);
  }
  errno = saved_errno;
}

void Replace(int channel, int replacement) {
  const auto slot = std::find(std::begin(channels), std::end(channels), channel + 1);
  if (slot != std::end(channels)) *slot = replacement + 1;
}

}  // namespace

sigset_t HeededInterrupts() {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  for (const int signal : kInterrupts) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&interrupts, signal);
  }
  return interrupts;
}

void PassOn(int signal, int channel) {
  const auto message = static_cast<unsigned char>(signal);
  send(channel, &message, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

InterruptRelay::InterruptRelay(int channel) : channel_(channel) {
  const std::lock_guard guard(mutex);
  Replace(-1, channel);
  if (relays++ > 0) {
    // It came just before this job started.
    if (latest != 0 && channel >= 0) PassOn(latest, channel);
    return;
  }
  latest = 0;
  struct sigaction action {};
  action.sa_handler = Relay;
  action.sa_flags = SA_RESTART;
  const sigset_t interrupts = HeededInterrupts();
  for (const int signal : kInterrupts) {
    if (sigismember(&interrupts, signal) == 1) sigaction(signal, &action, &earlier_actions[signal]);
  }
}

InterruptRelay::~InterruptRelay() {
  const std::lock_guard guard(mutex);
  Replace(channel_, -1);
  if (--relays > 0) return;
  for (const auto& [signal, action] : earlier_actions) sigaction(signal, &action, nullptr);
  earlier_actions.clear();
}

int InterruptRelay::Latest() { return latest; }

}  // namespace rmacheck
