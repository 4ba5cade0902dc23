#include "recorder/process/observer.h"

#include <pthread.h>

#include "recorder/accesses/hooks.h"
#include "recorder/files/file_calls.h"
#include "recorder/heap/heap_hooks.h"
#include "recorder/heap/mappings.h"
#include "recorder/libraries/library_calls.h"
#include "recorder/process/declarations.h"
#include "recorder/process/ending.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "recorder/shmem/intercept.h"

namespace rmacheck::recorder {
namespace {

// Libraries that pin memory for the network often do not survive one.
void NoteFork() {
  Recording* recording = Recording::Current();
  if (recording == nullptr || this_thread.busy) return;
  const Unobserved unobserved;
  if (!recording->TryEnterBetweenCalls()) return;
  EventLog& log = recording->log;
  log.Write({.op = Op::kFork, .site = log.SiteOf(RMACHECK_ORIGIN())});
  recording->LeaveCall();
}

}  // namespace

const Observer* StartObserver(decltype(Observer::call) call,
                              decltype(Observer::file_activity) file_activity) {
  ReadSettings();
  PrepareToUnwind();
  WatchMappings();
  static const Observer kObserver{call,
                                  InterceptShmem,
                                  OnAllocated,
                                  OnFreeing,
                                  KnownSize,
                                  NoteEnding,
                                  settings.deep ? file_activity : nullptr,
                                  AttachModule,
                                  OnDeclared,
                                  OnFileCall,
                                  OnLibraryCall,
                                  OnUsingStream};
  // A child shares the trace's files, and may have inherited locks that nobody will release.
  pthread_atfork(nullptr, NoteFork, [] {
    if (settings.simulator == nullptr || !settings.simulator->making_ranks) Recording::Stop();
  });
  return &kObserver;
}

}  // namespace rmacheck::recorder
