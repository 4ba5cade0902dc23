// How the members of a group meet in their collective calls.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "traces/event.h"

namespace rmacheck::mpilib {

// What one member brings to a collective call.
struct Contribution {
  std::vector<std::string> parts;
  std::vector<std::int64_t> numbers;
  std::any object;
};

// One collective call. Its members are numbered through both groups of an intercommunicator.
struct Meeting {
  [[nodiscard]] bool IsFull() const { return arrived == std::ssize(contributions) && !disputed; }

  // These throw unless the member has come.
  [[nodiscard]] const Contribution& Of(int member) const {
    const std::optional<Contribution>& contribution = contributions[member];
    if (!contribution) throw std::invalid_argument("a member has not come");
    return *contribution;
  }
  [[nodiscard]] const std::vector<std::int64_t>& NumbersOf(int member) const {
    return Of(member).numbers;
  }
  template <typename T>
  [[nodiscard]] T ObjectOf(int member) const {
    const T* const object = std::any_cast<T>(&Of(member).object);
    if (object == nullptr) throw std::invalid_argument("a member has made another call");
    return *object;
  }

  Op op = Op::kBarrier;
  Form form = Form::kPlain;
  std::vector<std::optional<Contribution>> contributions;
  int arrived = 0;
  bool disputed = false;  // some member has made another call, so it hangs as it would anywhere
  std::any result;        // what the first to need it has worked out for all
};

class Meetings {
 public:
  explicit Meetings(std::size_t members) : calls_(members) {}

  std::shared_ptr<Meeting> Join(int member, Op op, Form form, Contribution contribution) {
    const auto [entry, first] = meetings_.try_emplace(calls_[member]++);
    if (first)
      entry->second = std::make_shared<Meeting>(
          Meeting{op, form, std::vector<std::optional<Contribution>>(calls_.size())});
    std::shared_ptr<Meeting> meeting = entry->second;
    meeting->disputed |= meeting->op != op || meeting->form != form;
    meeting->contributions[member] = std::move(contribution);
    if (++meeting->arrived == std::ssize(calls_)) meetings_.erase(entry);
    return meeting;
  }

 private:
  std::vector<std::int64_t> calls_;
  std::map<std::int64_t, std::shared_ptr<Meeting>> meetings_;  // until all have come
};

}  // namespace rmacheck::mpilib
