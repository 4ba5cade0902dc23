#include "recorder/process/ending.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <climits>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"
#include "traces/notes.h"

namespace rmacheck::recorder {
namespace {

constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

char path[PATH_MAX + 96];
std::atomic<pid_t> watched;
struct sigaction earlier_actions[NSIG];
std::atomic<Ending> noted;

void OnCrash(int signal, siginfo_t* cause, void* context) {
  NoteEnding(Ending::kSignal, signal);
  const struct sigaction& earlier = earlier_actions[signal];
  if (earlier.sa_handler == SIG_DFL) {
    sigaction(signal, &earlier, nullptr);
    // A real fault comes again by itself, and leaves its address in the core file.
    if (cause->si_code <= 0) raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, cause, context);
  } else {
    earlier.sa_handler(signal);
  }
}

}  // namespace

void WatchForEndings(const char* folder, Rank rank) {
  std::snprintf(path, sizeof path, "%s/%s%d%s", folder, kEndingNote, rank, kNoteSuffix);
  watched = getpid();
  for (const int signal : kCrashSignals) {
    struct sigaction& earlier = earlier_actions[signal];
    if (sigaction(signal, nullptr, &earlier) != 0 || earlier.sa_handler == SIG_IGN) continue;
    // Another rank of this process has been here.
    if (earlier.sa_sigaction == OnCrash) earlier = {};
    struct sigaction ours = earlier;
    ours.sa_sigaction = OnCrash;
    ours.sa_flags |= SA_SIGINFO;
    sigaction(signal, &ours, nullptr);
  }
}

void StopWatchingForEndings() { watched = 0; }

void NoteEnding(Ending ending, int number) {
  if (ending_listener != nullptr) {
    const Unobserved unobserved;
    ending_listener(ending, number);
  }
  if (Recording* recording = Recording::Current()) {
    const Unobserved unobserved;
    recording->log.Save(/*complete=*/true);
  }
  if (watched != getpid()) return;
  // A handler that reports a crash complains and exits too, but the crash is the cause.
  if (ending_is_noted.exchange(true) && (noted != Ending::kComplaint || ending == noted)) return;
  noted = ending;
  const Unobserved unobserved;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::int64_t fields[] = {now.tv_sec * 1'000'000'000 + now.tv_nsec,
                                 this_thread.call != nullptr ? 1 : 0,
                                 static_cast<std::int64_t>(ending), number};
  char text[128];
  char* end = text;
  for (const std::int64_t field : fields) {
    end = std::to_chars(end, end + 24, field).ptr;
    *end++ = ' ';
  }
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0) return;
  [[maybe_unused]] const ssize_t written = write(file, text, end - text);
  close(file);
}

void RemoveEnding() {
  unlink(path);
  ending_is_noted = false;
}

}  // namespace rmacheck::recorder
