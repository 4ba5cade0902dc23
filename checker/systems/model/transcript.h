// The calls of one run of a model, from which a witness is written.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/folding.h"
#include "checker/systems/model/execution.h"

namespace rmacheck::explore {

class Transcript final : public model::Journal {
 public:
  explicit Transcript(const model::Program& program);

  void Entered(const Event& event, const sim::CallInstance& place) override;
  void Left(const sim::CallInstance& place) override;
  void Remark(const Event& event, const sim::CallInstance& latest) override;
  Event* Find(Rank actor, std::int64_t index) override;
  void Iterated(Rank process, model::Label loop) override { ++iterations_[{process, loop}]; }

  // Keeps no more calls.
  void Close() { closed_ = true; }

  // A text trace of the calls that lead to the finding, which is being made just now.
  [[nodiscard]] std::string Witness(const FindingEvent& found_now,
                                    const model::ModelState& snapshot,
                                    const std::string& comment) const;
  // "name = value", in the order made.
  [[nodiscard]] std::vector<std::string> Choices() const;
  // The last few of the model's notes since `Close`.
  [[nodiscard]] const std::deque<std::string>& later_notes() const { return later_notes_; }
  [[nodiscard]] std::optional<sim::CallInstance> PlaceAt(sim::Stamp moment) const;
  [[nodiscard]] std::int64_t Iterations(Rank process, model::Label loop) const;

 private:
  struct Line {
    Event event;
    sim::CallInstance place;  // for a remark, of the call before it
    bool is_remark = false;
    std::int64_t left = 0;  // the order in which lines are over; 0 until then
  };

  struct Selection {
    const sim::Clock* limit = nullptr;  // keep only what it has observed
    bool signals = false;               // keep the order of steps on globals
    bool state_fault = false;
  };

  [[nodiscard]] std::vector<Event> Select(const FindingEvent& found_now,
                                          const model::ModelState& snapshot,
                                          Selection selection) const;

  const model::Program& program_;
  Lines lines_;
  std::vector<Line> log_;
  std::vector<std::vector<std::size_t>> calls_;  // by actor and index: the place in the log
  std::map<std::pair<Rank, model::Label>, std::int64_t> iterations_;
  std::set<SiteId> note_sites_;
  std::deque<std::string> later_notes_;
  std::int64_t lines_over_ = 0;
  bool closed_ = false;
  bool overflowed_ = false;
};

}  // namespace rmacheck::explore
