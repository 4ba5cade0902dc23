#include "mpilib/mpi/handles.h"

#include <algorithm>

namespace rmacheck::mpilib {

namespace {

// A stale handle stays recognisable until this many others have been freed.
constexpr std::size_t kFewestSpare = 256;

Word NewHandle(int number) {
#ifdef OPEN_MPI
  // Its Fortran bindings read a request's number from somewhere within the object, and write to an
  // operator's.
  constexpr int kWords = 64;
  auto* const object = new int[kWords];
  std::fill_n(object, kWords, Handles::kFirstFortranHandle + number);
  return ToWord(object);
#else
  constexpr Word kUnusedByMpich = 0x30000000;
  return kUnusedByMpich + number;
#endif
}

}  // namespace

Word Handles::Add(Entry entry) {
  if (spare_.size() < kFewestSpare) {
    entry.number = static_cast<int>(by_number_.size());
    by_number_.push_back(NewHandle(entry.number));
  } else {
    entry.number = spare_.front();
    spare_.pop_front();
  }
  const Word raw = by_number_[entry.number];
  entries_[raw] = std::move(entry);
  return raw;
}

bool Handles::Remove(Word raw) {
  const int number = NumberOf(raw);
  if (number < 0) return false;
  spare_.push_back(number);
  entries_.erase(raw);
  return true;
}

int Handles::NumberOf(Word raw) const {
  const auto found = entries_.find(raw);
  return found != entries_.end() ? found->second.number : -1;
}

Word Handles::At(int number) const {
  return number >= 0 && number < std::ssize(by_number_) ? by_number_[number] : 0;
}

}  // namespace rmacheck::mpilib
