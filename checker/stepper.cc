#include "checker/stepper.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "checker/witness/playback.h"

namespace rmacheck {
namespace {

class Stepper final : Playback {
 public:
  Stepper(const Trace& trace, const ReplayOptions& options,
          const std::function<bool(const ReplayStep&)>& show)
      : Playback(trace), options_(options), show_(show), contents_(state()) {}

  ReplayEnd Run() && {
    end_.stopped = !scheduler_.Run();
    if (going_) TakeContents();
    end_.facts = SettledFacts();
    for (const auto& [completion, accesses] : pending_) {
      for (const sim::Access& access : accesses) {
        if (HasReturned(access.place)) end_.facts.push_back(sim::DescribePending(state(), access));
      }
    }
    std::sort(end_.facts.begin(), end_.facts.end());
    for (const sim::RankStatus& status : scheduler_.Statuses()) {
      if (status.call != nullptr && !end_.stopped) end_.unfinished.push_back(*status.call);
    }
    return std::move(end_);
  }

 private:
  [[nodiscard]] bool showing() const { return end_.steps + 1 >= options_.first_step; }

  // Calls are entered as early as they can be, but a reader expects a call's effects at its line.
  [[nodiscard]] bool HasReturned(const sim::CallInstance& call) const {
    return state().ranks[call.rank].tick >= sim::LeaveTick(call.index);
  }

  [[nodiscard]] std::vector<sim::Fact> SettledFacts() const {
    std::vector<sim::Fact> facts = sim::DescribeState(state());
    std::erase_if(facts, [&](const sim::Fact& fact) { return !HasReturned(fact.since); });
    std::sort(facts.begin(), facts.end());
    return facts;
  }

  void TakeContents() {
    if (options_.contents) end_.contents = contents_.Take(*options_.contents);
  }

  bool Entering(const Event& event) override {
    if (going_ && options_.contents) contents_.Entering(event);
    return going_;
  }

  void Left(const Event& event) override {
    if (!going_) return;
    const bool shown = showing();
    ++end_.steps;
    if (!showing()) return;
    ReplayStep step{.number = end_.steps, .event = event, .ended = std::exchange(ended_, {})};
    std::erase_if(begun_, [&](const sim::Access& access) {
      if (HasReturned(access.place)) step.begun.push_back(sim::DescribePending(state(), access));
      return HasReturned(access.place);
    });
    const std::vector<sim::Fact> before = std::exchange(facts_, SettledFacts());
    std::set_difference(before.begin(), before.end(), facts_.begin(), facts_.end(),
                        std::back_inserter(step.ended));
    std::set_difference(facts_.begin(), facts_.end(), before.begin(), before.end(),
                        std::back_inserter(step.begun));
    if (shown) going_ = show_(step);
    if (!going_) TakeContents();
  }

  void Began(const sim::Access& access, const sim::StartClocks& /*past*/,
             const sim::Holds& /*holds*/) override {
    if (options_.contents) contents_.Began(access);
    const sim::Role role = access.kind.role;
    if (role != sim::Role::kBuffer && role != sim::Role::kTarget && role != sim::Role::kFileData)
      return;
    pending_[access.completion].push_back(access);
    if (showing()) begun_.push_back(access);
  }

  void Completed(sim::CompletionGroup completion, sim::Stamp /*when*/,
                 const sim::Holds& /*holds*/) override {
    contents_.Completed(completion);
    const auto node = pending_.extract(completion);
    if (!node || !showing()) return;
    // Those that have not been shown to begin are the completion group's last.
    const auto unseen = std::erase_if(
        begun_, [&](const sim::Access& access) { return access.completion == completion; });
    for (const sim::Access& access :
         std::span(node.mapped()).first(node.mapped().size() - unseen)) {
      ended_.push_back(sim::DescribePending(state(), access));
    }
  }

  ReplayOptions options_;
  const std::function<bool(const ReplayStep&)>& show_;
  bytes::Contents contents_;
  std::map<sim::CompletionGroup, std::vector<sim::Access>> pending_;
  std::vector<sim::Access> begun_;
  std::vector<sim::Fact> ended_;
  std::vector<sim::Fact> facts_;
  bool going_ = true;
  ReplayEnd end_;
};

}  // namespace

ReplayEnd Replay(const Trace& trace, const ReplayOptions& options,
                 const std::function<bool(const ReplayStep&)>& show) {
  return Stepper(trace, options, show).Run();
}

}  // namespace rmacheck
