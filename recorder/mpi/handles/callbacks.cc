#include "recorder/mpi/handles/callbacks.h"

#include <array>
#include <atomic>
#include <utility>

#include "recorder/mpi/call.h"
#include "recorder/process/modules.h"

namespace rmacheck::recorder {
namespace {

// The longest signature is that of a Fortran copy function. Leaving the extra state alone, and not
// knowing the real signature, lets one replacement serve every language.
using Callback = int (*)(Word, Word, Word, Word, Word, Word, Word);

template <bool kErrorHandler, std::size_t kCount>
class Replacements {
 public:
  // Null if none is left.
  static Callback For(Callback original) {
    static constexpr auto kReplacements =
        []<std::size_t... kSlots>(std::index_sequence<kSlots...>) {
      return std::array<Callback, kCount>{&Replacement<kSlots>...};
    }
    (std::make_index_sequence<kCount>());
    for (std::size_t slot = 0; slot < kCount; ++slot) {
      Callback holder = nullptr;
      if (originals_[slot].compare_exchange_strong(holder, original) || holder == original)
        return kReplacements[slot];
    }
    return nullptr;
  }

 private:
  template <std::size_t kSlot>
  static int Replacement(Word a, Word b, Word c, Word d, Word e, Word f, Word g) {
    return Run(a, b, c, d, e, f, g, kSlot);
  }

  [[gnu::noinline]] static int Run(Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                                   std::size_t slot) {
    const Callback original = originals_[slot];
    // The recorder's own questions may make progress on a generalized request.
    if (this_thread.busy) return original(a, b, c, d, e, f, g);
    const CallbackScope scope(kErrorHandler);
    return original(a, b, c, d, e, f, g);
  }

  static constinit inline std::array<std::atomic<Callback>, kCount> originals_{};
};

const Range kFortranBindings = ModuleRange(ToWord(FindVariable("ompi_init_f")));

}  // namespace

CallbackScope::CallbackScope(bool error_handler) {
  if (call_ != nullptr && Recording::Current() != nullptr) call_->Suspend(error_handler);
  this_thread.depth = 0;
  this_thread.call = nullptr;
  ++this_thread.callbacks;
}

CallbackScope::~CallbackScope() {
  --this_thread.callbacks;
  this_thread.call = call_;
  this_thread.depth = depth_;
  if (call_ != nullptr && Recording::Current() != nullptr) call_->Resume();
}

bool WrapCallbacks(const Row& row, Invocation& invocation) {
  bool wrapped_all = true;
  for (std::size_t position = 0; position < row.arguments.size(); ++position) {
    const char letter = row.arguments[position];
    const auto original = FromWord<Callback>(invocation.arguments[position]);
    if ((letter != 'k' && letter != 'e') || original == nullptr) continue;
    const Callback replacement = letter == 'e' ? Replacements<true, 64>::For(original)
                                               : Replacements<false, 256>::For(original);
    if (replacement != nullptr) invocation.arguments[position] = ToWord(replacement);
    wrapped_all &= replacement != nullptr;
  }
  return wrapped_all;
}

bool IsInFortranBindings(Word address) { return kFortranBindings.Contains(address); }

}  // namespace rmacheck::recorder
