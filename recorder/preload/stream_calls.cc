// The calls that read or write through a stream. The recorder is only told that one begins, and
// asks the stream for its position when something else happens.
#include <cstdarg>
#include <cstdio>

#include "recorder/preload/forwarding.h"

namespace rmacheck::recorder {
namespace {

[[gnu::always_inline]] inline void Use(const void* stream, bool writes, Origin origin) {
  const FileShortcuts::Run& run = file_shortcuts.runs[writes ? 1 : 0];
  const Word caller = run.caller.load(std::memory_order_relaxed);
  if (run.stream.load(std::memory_order_relaxed) == stream &&
      (caller == 0 || caller == origin.return_address))
    return;
  if (const Observer* recorder = ProgramObserver())
    recorder->using_stream(static_cast<std::FILE*>(const_cast<void*>(stream)), writes, origin);
}

using Function = Word (*)(Word, Word, Word, Word, Word);

}  // namespace

#define CALL(name, stream, writes)                                              \
  RMACHECK_FIND_EARLY(name)                                                     \
  RMACHECK_STAND_IN(Word, name, (Word a, Word b, Word c, Word d, Word e)) {     \
    Use(reinterpret_cast<const void*>(stream), writes, RMACHECK_ORIGIN());      \
    return reinterpret_cast<Function>(Next(next_##name, #name))(a, b, c, d, e); \
  }
#define CALLS(name, stream, writes) CALL(name, stream, writes) CALL(name##_unlocked, stream, writes)

// A function with a variable list goes on to its twin, which takes a va_list.
#define UNPARENTHESISED(...) __VA_ARGS__
#define FORMATTED(name, twin, stream, writes, parameters, ...)                                    \
  CALL(twin, stream, writes)                                                                      \
  RMACHECK_STAND_IN(int, name, (UNPARENTHESISED parameters, Word format, ...)) {                  \
    Use(reinterpret_cast<const void*>(stream), writes, RMACHECK_ORIGIN());                        \
    std::va_list rest;                                                                            \
    va_start(rest, format);                                                                       \
    const int result = reinterpret_cast<int (*)(UNPARENTHESISED parameters, Word, std::va_list)>( \
        Next(next_##twin, #twin))(__VA_ARGS__, format, rest);                                     \
    va_end(rest);                                                                                 \
    return result;                                                                                \
  }

// clang-format off
CALLS(fwrite, d, true)
CALLS(fputs, b, true)
CALLS(fputc, b, true)
CALL(putc, b, true)
CALL(__overflow, a, true)
FORMATTED(fprintf, vfprintf, a, true, (Word a), a)
FORMATTED(__fprintf_chk, __vfprintf_chk, a, true, (Word a, Word b), a, b)

CALLS(fread, d, false)
CALL(__fread_chk, e, false)
CALLS(fgets, c, false)
CALL(__fgets_chk, d, false)
CALLS(fgetc, a, false)
CALL(getc, a, false)
CALL(__uflow, a, false)
CALL(getline, c, false)
CALL(getdelim, d, false)
CALL(__getdelim, d, false)
FORMATTED(fscanf, vfscanf, a, false, (Word a), a)
FORMATTED(__isoc99_fscanf, __isoc99_vfscanf, a, false, (Word a), a)
FORMATTED(__isoc23_fscanf, __isoc23_vfscanf, a, false, (Word a), a)
// clang-format on

}  // namespace rmacheck::recorder
