#include "recorder/preload/loader.h"

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstring>
#include <string_view>

#include "recorder/preload/next_function.h"
#include "traces/launchers.h"
#include "traces/mpi_abi.h"
#include "traces/notes.h"

namespace rmacheck::recorder {
namespace {

#define EXEC_FUNCTIONS(X) X(execve) X(execvpe) X(execv) X(execvp) X(posix_spawn) X(posix_spawnp)
EXEC_FUNCTIONS(DECLARE_NEXT)
[[gnu::constructor]] void FindExecFunctions() { EXEC_FUNCTIONS(FIND_NEXT) }

using Environment = char* const*;

// Copies, as programs change their environment.
char kept_text[1 << 15];
char* kept[16];
std::size_t kept_count;
std::atomic<const char*> own_file;  // null while nothing is guarded

bool Sets(std::string_view setting, std::string_view variable) {
  return setting.starts_with(variable) && setting.find('=') == variable.size();
}

bool IsOurs(std::string_view setting) {
  return setting.starts_with("RMACHECK_") || Sets(setting, kDaemonVariables[0][0]) ||
         Sets(setting, kDaemonVariables[1][0]);
}

// It must not allocate, as it may run after vfork.
template <typename Start>
int Guarded(const char* program, Environment given, Start start) {
  const char* const recorder = own_file.load();
  // Any other program gets exactly the environment that was meant for it.
  if (recorder == nullptr || program == nullptr ||
      !(IsLauncher(program) || FindLaunchedRank(given)))
    return start(given);
  const char* const libraries = FindSetting(given, kPreloadVariable);
  const bool preloaded =
      libraries != nullptr && std::strstr(libraries, "librmacheck.so") != nullptr;
  const bool has_folder = FindSetting(given, kFolderVariable) != nullptr;
  if (preloaded && has_folder) return start(given);

  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  auto** const mended = static_cast<char**>(alloca((count + kept_count + 2) * sizeof(char*)));
  char** end = mended;
  for (std::size_t i = 0; i < count; ++i) {
    if (preloaded || !Sets(given[i], kPreloadVariable)) *end++ = given[i];
  }
  for (std::size_t i = 0; i < kept_count && !has_folder; ++i) {
    if (FindSetting(given, {kept[i], std::strcspn(kept[i], "=")}) == nullptr) *end++ = kept[i];
  }
  if (!preloaded) {
    const char* const others = libraries != nullptr ? libraries : "";
    char* text = *end++ = static_cast<char*>(
        alloca(sizeof kPreloadVariable + std::strlen(recorder) + std::strlen(others) + 2));
    for (const char* part : {kPreloadVariable, "=", recorder, *others != '\0' ? ":" : "", others})
      text = stpcpy(text, part);
  }
  *end = nullptr;
  return start(mended);
}

}  // namespace

void StartGuardingSettings() {
  char* text = kept_text;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const auto room = static_cast<std::size_t>(std::end(kept_text) - text);
    if (!IsOurs(*setting) || kept_count == std::size(kept) || std::strlen(*setting) >= room)
      continue;
    kept[kept_count++] = text;
    text = stpcpy(text, *setting) + 1;
  }
  own_file = FileOfModule(kept);
}

void StopGuardingSettings() { own_file = nullptr; }

#pragma GCC visibility push(default)
extern "C" {

#define EXEC(name, with_environment)                                                          \
  int with_environment(const char* program, char* const* words, Environment given) noexcept { \
    return Guarded(program, given, [&](Environment chosen) {                                  \
      return NEXT(with_environment)(program, words, chosen);                                  \
    });                                                                                       \
  }                                                                                           \
  int name(const char* program, char* const* words) noexcept {                                \
    return Guarded(program, environ, [&](Environment chosen) {                                \
      return chosen == environ ? NEXT(name)(program, words)                                   \
                               : NEXT(with_environment)(program, words, chosen);              \
    });                                                                                       \
  }
EXEC(execv, execve)
EXEC(execvp, execvpe)

#define SPAWN(name)                                                                      \
  int name(pid_t* child, const char* program, const posix_spawn_file_actions_t* actions, \
           const posix_spawnattr_t* attributes, char* const* words, Environment given) { \
    return Guarded(program, given, [&](Environment chosen) {                             \
      return NEXT(name)(child, program, actions, attributes, words, chosen);             \
    });                                                                                  \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::recorder
