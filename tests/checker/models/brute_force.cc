#include "tests/checker/models/brute_force.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "tests/checker/models/fairness.h"
#include "tests/checker/models/semantics.h"

namespace rmacheck::sample {
namespace {

class Enumerator {
 public:
  Enumerator(const Sample& sample, std::int64_t most_states)
      : sample_(sample), most_states_(most_states) {}

  std::optional<Truth> Run() {
    Visit(InitialState(sample_));
    truth_.states = std::ssize(nodes_);
    if (truth_.states > most_states_) return std::nullopt;
    truth_.schedules = nodes_[0].schedules;
    while (!ends_.empty()) {
      Node& node = nodes_[ends_.back()];
      ends_.pop_back();
      if (!std::exchange(node.can_end, true))
        ends_.insert(ends_.end(), node.sources.begin(), node.sources.end());
    }
    truth_.has_livelock = !std::ranges::all_of(nodes_, &Node::can_end);
    if (truth_.has_livelock) truth_.faults.insert("deadlock");
    truth_.has_fair_cycle = truth_.has_cycle && truth_.faults.empty() && HasFairCycle(edges_);
    return truth_;
  }

 private:
  struct Node {
    std::vector<std::size_t> sources;  // by steps that MPI has to allow
    double schedules = 0;              // 0 while it is being visited
    bool can_end = false;
  };

  std::size_t Visit(const State& state) {
    const auto [known, fresh] = numbers_.try_emplace(state.Bytes(), nodes_.size());
    const std::size_t number = known->second;
    if (!fresh) {
      truth_.has_cycle |= nodes_[number].schedules == 0;
      return number;
    }
    nodes_.emplace_back();
    const std::vector<Successor> successors = Successors(sample_, state);
    double schedules = 0;
    for (const Successor& next : successors) {
      if (std::ssize(nodes_) > most_states_) return number;
      if (next.body >= 0) truth_.results[{next.body, next.end}].insert(next.result);
      if (next.fault != nullptr) {
        truth_.faults.insert(next.fault);
        ends_.push_back(number);
        continue;
      }
      const std::size_t to = Visit(next.state);
      Node& reached = nodes_[to];
      if (std::ranges::count(state.actors, Actor::Status::kPruned, &Actor::status) == 0)
        edges_.push_back({number, to, next.task, next.successful_test, next.optional});
      schedules += reached.schedules;
      if (!next.optional) reached.sources.push_back(number);
    }
    nodes_[number].schedules = std::max(schedules, 1.0);
    const auto count = [&](Actor::Status status) {
      return std::ranges::count(state.actors, status, &Actor::status);
    };
    const bool pruned = count(Actor::Status::kPruned) > 0;
    const bool stuck = std::ranges::all_of(successors, &Successor::optional);
    if (pruned || stuck) ends_.push_back(number);
    if (count(Actor::Status::kIdle) == std::ssize(state.actors)) {
      Conclude(state);
    } else if (stuck && !pruned) {
      truth_.faults.insert("deadlock");
    }
    return number;
  }

  void Conclude(const State& state) {
    std::vector<int> values;
    for (const Place& place : Observed(sample_))
      values.push_back(state.processes[place.rank].cells[place.cell]);
    truth_.finals.insert(values);
    for (const Statement& check : sample_.finally) {
      if (!Holds(check, {.r = state.processes[0].cells[check.cell]}, 0))
        truth_.faults.insert("assertion");
    }
    for (const Process& process : state.processes) {
      if (process.box == Life::kLive || process.heap == Life::kLive) truth_.faults.insert("leak");
    }
  }

  const Sample& sample_;
  std::int64_t most_states_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> ends_;
  std::vector<Edge> edges_;
  Truth truth_;
};

}  // namespace

std::optional<Truth> Enumerate(const Sample& sample, std::int64_t most_states) {
  return Enumerator(sample, most_states).Run();
}

}  // namespace rmacheck::sample
