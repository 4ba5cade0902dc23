// The objects behind one rank's handles.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "mpilib/mpi/api.h"

namespace rmacheck::mpilib {

template <typename T>
using Ptr = std::shared_ptr<T>;

class Handles {
 public:
  template <typename T>
  typename T::Raw Add(Ptr<T> object) {
    return FromWord<typename T::Raw>(Add({&kKind<T>, std::move(object)}));
  }
  template <typename T>
  void Predefine(typename T::Raw raw, Ptr<T> object) {
    entries_.try_emplace(ToWord(raw), Entry{&kKind<T>, std::move(object)});
  }
  // Null unless it is a live handle of that kind.
  template <typename T>
  [[nodiscard]] Ptr<T> Find(typename T::Raw raw) const {
    const auto found = entries_.find(ToWord(raw));
    if (found == entries_.end() || found->second.kind != &kKind<T>) return nullptr;
    return std::static_pointer_cast<T>(found->second.object);
  }
  // False for a predefined handle, which stays.
  bool Remove(Word raw);

  // The position of a handle among those that were given out, or -1; and back, or 0.
  [[nodiscard]] int NumberOf(Word raw) const;
  [[nodiscard]] Word At(int number) const;

  // Open MPI's Fortran handles are these numbers, after those of the predefined ones.
  static constexpr int kFirstFortranHandle = 1000;

 private:
  template <typename T>
  static inline char kKind;  // only its address matters

  struct Entry {
    const char* kind = nullptr;
    Ptr<void> object;
    int number = -1;
  };

  Word Add(Entry entry);

  std::unordered_map<Word, Entry> entries_;
  std::vector<Word> by_number_;
  std::deque<int> spare_;
};

}  // namespace rmacheck::mpilib
