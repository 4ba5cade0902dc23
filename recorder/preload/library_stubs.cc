// Defines the functions of library_calls.def.
#include "recorder/preload/forwarding.h"
#include "recorder/preload/loader.h"

namespace rmacheck::recorder {
namespace {

enum Row {
#define CALL(name, ...) k##name,
#include "recorder/library_calls.def"
};

Word Make(int row, const Forwarded& real, Origin origin) {
  // The program probed for the function, and found only ours.
  if (real.function == nullptr) return ~Word{0};
  const Observer* recorder = ProgramObserver();
  return recorder != nullptr ? recorder->library_call(row, real, origin) : real.Make();
}

}  // namespace

#define CALL(name, ...)                                                                      \
  RMACHECK_STAND_IN(Word, name,                                                              \
                    (Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h)) {      \
    static std::atomic<void*> next;                                                          \
    const Origin origin = RMACHECK_ORIGIN();                                                 \
    return Make(k##name,                                                                     \
                {FindNextFor(next, #name, origin.return_address), {a, b, c, d, e, f, g, h}}, \
                origin);                                                                     \
  }
#include "recorder/library_calls.def"

}  // namespace rmacheck::recorder
