#include "recorder/preload/job.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "recorder/preload/interface.h"
#include "traces/launchers.h"
#include "traces/notes.h"

namespace rmacheck::recorder {
namespace {

using Stamp = char[kStampLength + 1];
using Path = char[PATH_MAX + 512];

char trace_folder[PATH_MAX];
Stamp stamp;

void NameNote(Path& path, const char* kind, const char* subject = "") {
  if (std::snprintf(path, sizeof path, "%s/%s%s%s", trace_folder, kind, subject, kNoteSuffix) < 0)
    path[0] = '\0';
}

int CreateNote(const char* kind, const char* subject) {
  Path path;
  NameNote(path, kind, subject);
  return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void NoteLaunch() {
  const int note = CreateNote(kLaunchNote, stamp);
  if (note < 0) return;
  char text[PATH_MAX];
  dprintf(note, "%s%c", getcwd(text, sizeof text) != nullptr ? text : ".", '\0');
  const int words = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  for (ssize_t size; (size = read(words, text, sizeof text)) > 0;) {
    if (write(note, text, size) != size) break;
  }
  if (words >= 0) close(words);
  close(note);
}

void MakeStamp(Stamp& fresh) {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    bits = (now.tv_sec * 1'000'000'000 + now.tv_nsec) ^ static_cast<std::uint64_t>(getpid()) << 40;
  }
  std::snprintf(fresh, sizeof fresh, "%016" PRIx64, bits);
}

// No rank waits for another here: whoever makes the link has decided for all.
bool IsFirstJob(const char* job) {
  Path link;
  NameNote(link, kFirstJobNote);
  Stamp first = "";
  const auto look = [&] { return readlink(link, first, kStampLength) >= 0; };
  return (look() || symlink(job, link) == 0 || errno == EEXIST) && look() &&
         std::strcmp(first, job) == 0;
}

}  // namespace

bool ReadJobSettings() {
  if (trace_folder[0] != '\0') return true;
  const char* folder = FindSetting(environ, kFolderVariable);
  if (folder == nullptr || *folder == '\0') return false;
  std::snprintf(trace_folder, sizeof trace_folder, "%s", folder);
  const char* given = FindSetting(environ, kJobVariable);
  if (given != nullptr && std::strspn(given, "0123456789abcdef") == kStampLength)
    std::memcpy(stamp, given, kStampLength);
  return true;
}

void WithdrawLaunchNote() {
  if (stamp[0] == '\0') return;
  Path path;
  NameNote(path, kLaunchNote, stamp);
  unlink(path);
}

void StampIfLauncher() {
  const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (stamp[0] == '\0' || program == nullptr || !IsLauncher(program)) return;
  WithdrawLaunchNote();  // this one speaks for the script or launcher that has started it
  Stamp fresh;
  MakeStamp(fresh);
  // It stands in the command for Open MPI's daemons too.
  for (char** setting = environ; *setting != nullptr; ++setting) {
    if (char* old = std::strstr(*setting, stamp)) std::memcpy(old, fresh, kStampLength);
  }
  std::memcpy(stamp, fresh, kStampLength);
  NoteLaunch();
}

const char* PrepareJobFolder(int ranks) {
  mkdir(trace_folder, S_IRWXU);  // on a node's own disk, it is not there yet
  if (stamp[0] == '\0') return trace_folder;
  Stamp job;
  std::memcpy(job, stamp, sizeof job);
  if (ranks == 1) MakeStamp(job);  // it needs no launcher
  if (IsFirstJob(job)) return trace_folder;
  static char own_folder[sizeof trace_folder + 32];
  std::snprintf(own_folder, sizeof own_folder, "%s/%s%s", trace_folder, kJobFolderPrefix, job);
  mkdir(own_folder, S_IRWXU);
  return own_folder;
}

void Complain(const char* reason) {
  char process[HOST_NAME_MAX + 16] = "";
  gethostname(process, HOST_NAME_MAX);
  std::snprintf(process + std::strlen(process), 16, "-%d", getpid());
  const int note = CreateNote(kUnrecordedNote, process);
  if (note < 0) return;
  dprintf(note, "%s\n", reason);
  close(note);
}

void ReportUnrecorded(const char* reason) {
  static std::atomic<bool> reported;
  if (reported.exchange(true)) return;
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  dprintf(STDERR_FILENO, "rmacheck: process %d on %s runs unrecorded: %s\n", getpid(), host,
          reason);
  Complain(reason);
}

}  // namespace rmacheck::recorder
