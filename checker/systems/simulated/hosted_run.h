// The ranks of a worker's process. It is the host to their recorders, the channel to the steering,
// and afterwards the trace of the run.
#pragma once

#include "checker/systems/program/channel.h"
#include "checker/systems/simulated/hosted_sites.h"
#include "traces/symbols/variable_finder.h"

namespace rmacheck::steering {

class HostedRun final : public recorder::Host, public Channel, public Trace {
 public:
  // Forgets the last run.
  void Begin(mpilib::Stage& stage);
  // Lets the ranks go on to their exits, and returns whether all did so well.
  bool End();
  const Lines& ResolveSites() { return sites_.Resolve(info_); }

  Message Next(Rank rank) override;
  void Tell(Rank rank, const Message& message) override { lines_[rank].orders.push_back(message); }
  [[nodiscard]] Rank ranks() const override { return info_.ranks; }
  [[nodiscard]] RankCall Locate(const Event& call) const override {
    return {call.rank, call.op, call.form, sites_.FramesOf(call.site)};
  }
  [[nodiscard]] std::uint64_t HashOfSite(const Event& call) const override {
    return sites_.HashOf(call.site);
  }
  std::uint64_t HashOfMemory(Rank rank, ByteRange bytes) override;

  [[nodiscard]] const TraceInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<EventReader> Open(Rank rank) const override;

 private:
  // A queue that keeps its storage.
  struct Messages {
    [[nodiscard]] bool empty() const { return taken == all.size(); }
    void push_back(const Message& message) {
      if (empty()) all.resize(taken = 0);
      all.push_back(message);
    }

    std::vector<Message> all;
    std::size_t taken = 0;
  };
  struct Line {
    std::vector<Event> events;
    Messages inbox;
    Messages orders;
    bool listening = false;
  };

  bool Step(Rank rank);
  [[nodiscard]] Event Stored(const Event& event) const;

  std::uint64_t Call(const Event& event) override;
  void Returned(const Event* event) override;
  void Amend(std::uint64_t index, const Event& event) override {
    lines_[current_].events.at(index) = Stored(event);
  }
  void Start(const RankHeader& header) override;
  SiteId SiteOf(std::span<const recorder::Word> return_addresses) override {
    return sites_.SiteOf(*stage_, return_addresses);
  }
  Unwound Recall(recorder::Origin origin) override { return sites_.Recall(origin); }
  void Remember(recorder::Origin origin, Unwound stack) override { sites_.Remember(origin, stack); }
  FoundVariable FindVariable(const VariableQuery& query) override { return variables_.Find(query); }
  void Tell(const Message& message) override;
  const Message* TakeOrder() override;

  mpilib::Stage* stage_ = nullptr;
  HostedSites sites_;
  VariableFinder variables_;
  TraceInfo info_;
  std::vector<Line> lines_;
  Rank current_ = 0;
  std::string bytes_;
};

}  // namespace rmacheck::steering
