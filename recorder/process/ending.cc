#include "recorder/process/ending.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "recorder/process/modules.h"
#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"
#include "traces/notes.h"

namespace rmacheck::recorder {
namespace {

constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

char path[PATH_MAX + 96];
char executable[PATH_MAX];
std::atomic<pid_t> watched;
std::atomic<bool> finalized;
int note = -1;  // while it is written

// Where glibc keeps the text of a failed assertion, or of a damaged heap, for debuggers.
struct AbortMessage {
  unsigned size;
  char text[1];
};
AbortMessage* const* abort_message = nullptr;
struct sigaction earlier_actions[NSIG];
std::atomic<Ending> noted;

struct Walk {
  void (*visit)(const char* module, Word offset);
  Word address = 0;
  int frames = 0;
};

_Unwind_Reason_Code VisitFrame(_Unwind_Context* context, void* data) {
  auto& walk = *static_cast<Walk*>(data);
  int interrupted = 0;
  // Frames hold return addresses, which lie just past the instruction that is meant.
  walk.address = _Unwind_GetIPInfo(context, &interrupted);
  walk.address += interrupted;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& walk = *static_cast<Walk*>(data);
        if (!RangeOf(*module).Contains(walk.address)) return 0;
        if (IsOwnModule(module->dlpi_name)) return 1;
        walk.visit(module->dlpi_name, walk.address - module->dlpi_addr);
        ++walk.frames;
        return 1;
      },
      data);
  return walk.frames < kMostFramesOfEnding ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A line of the note: a letter, numbers, and text without its line ends.
void WriteLine(char kind, std::initializer_list<std::int64_t> numbers, std::string_view text = {}) {
  char line[1024] = {kind, ' '};
  char* end = line + 2;
  for (const std::int64_t number : numbers) {
    end = std::to_chars(end, end + 24, number).ptr;
    *end++ = ' ';
  }
  text = text.substr(0, std::end(line) - end - 1);
  end = std::replace_copy(text.begin(), text.end(), end, '\n', ' ');
  *end++ = '\n';
  [[maybe_unused]] const ssize_t written = write(note, line, end - line);
}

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
  FindModule(ExecutableRange().begin)
      .value_or(Module())
      .path.copy(executable, sizeof executable - 1);
  abort_message = static_cast<AbortMessage* const*>(dlsym(RTLD_DEFAULT, "__abort_msg"));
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

void NoteFinalized() { finalized = true; }

void ForEachFrameOfEnding(void (*visit)(const char* module, Word offset)) {
  Walk walk{visit};
  _Unwind_Backtrace(VisitFrame, &walk);
}

void NoteEnding(Ending ending, int number) {
  if (ending_listener != nullptr) {
    const Unobserved unobserved;
    ending_listener(ending, number);
  }
  if (Recording* recording = Recording::Current()) {
    const Unobserved unobserved;
    recording->log.Save(/*complete=*/true);
  }
  if (watched != getpid() || (finalized && (number == 0 || ending == Ending::kComplaint))) return;
  // A handler that reports a crash complains and exits too, but the crash is the cause.
  if (ending_is_noted.exchange(true) && (noted != Ending::kComplaint || ending == noted)) return;
  noted = ending;
  const Unobserved unobserved;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  note = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (note < 0) return;
  const Moment moment = finalized                     ? Moment::kAfterFinalize
                        : this_thread.call != nullptr ? Moment::kInsideCall
                                                      : Moment::kBetweenCalls;
  WriteLine('E', {now.tv_sec * 1'000'000'000 + now.tv_nsec, static_cast<std::int64_t>(moment),
                  static_cast<std::int64_t>(ending), number});
  if (ending == Ending::kSignal && number == SIGABRT && abort_message != nullptr &&
      *abort_message != nullptr)
    WriteLine('M', {}, static_cast<const char*>((*abort_message)->text));
  if (ending != Ending::kExit || (number != 0 && !finalized)) {
    ForEachFrameOfEnding([](const char* module, Word offset) {
      WriteLine('F', {static_cast<std::int64_t>(offset)}, *module != '\0' ? module : executable);
    });
  }
  close(note);
}

void RemoveEnding() {
  unlink(path);
  ending_is_noted = false;
}

}  // namespace rmacheck::recorder
