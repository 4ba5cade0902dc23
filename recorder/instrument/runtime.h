// What the members of the library that `rmacheck cc` links in share.
#pragma once

#include "recorder/instrument/hooks.h"

namespace rmacheck::instrument {

// All null unless the process is recorded.
[[gnu::visibility("hidden")]] extern Hooks hooks;

inline Word ToWord(const volatile void* address) { return reinterpret_cast<Word>(address); }

[[gnu::always_inline]] inline void Tell(Hooks::Access hook, const void* address, Word size,
                                        Word place) {
  if (hook != nullptr) hook(ToWord(address), size, place);
}

}  // namespace rmacheck::instrument

#define RMACHECK_PLACE() (reinterpret_cast<Word>(__builtin_return_address(0)))
