#include "checker/scene.h"

#include <algorithm>
#include <map>
#include <set>

#include "checker/check.h"
#include "checker/merge.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostLanes = 8;
constexpr std::int64_t kCallsAroundASide = 60;
constexpr std::size_t kMostRuns = 4096;
constexpr std::size_t kLongestStory = 24;

bool Allocates(Op op) { return AllocatesWindow(op) || AllocatesBlock(op) || op == Op::kPoolAlloc; }

bool PassesOwnership(Op op) {
  return Allocates(op) || IsAnyOf(op, {Op::kFree, Op::kDelete, Op::kFreeMem, Op::kMunmap,
                                       Op::kPoolFree, Op::kScopeEnd, Op::kReclaim, Op::kWinCreate,
                                       Op::kWinAttach, Op::kWinDetach, Op::kWinFree});
}

// The witness numbers its calls in its own way, so it is checked again.
std::vector<sim::CallInstance> SidesIn(const Trace& witness, const std::string& key,
                                       sim::Kind kind) {
  const Result result = Check(witness, {.other_schedules = false});
  std::vector<sim::CallInstance> places;
  for (const ReportedFinding& reported : result.findings) {
    const bool is_same = KeyOf(witness.info(), reported.finding) == key;
    if (reported.finding.kind != kind || (!is_same && !places.empty())) continue;
    places.clear();
    for (const sim::Location& side : reported.finding.sides) places.push_back(side.place);
    if (is_same) break;
  }
  places.resize(std::min(places.size(), kMostLanes));
  return places;
}

class SceneBuilder {
 public:
  SceneBuilder(const Trace& trace, std::vector<sim::CallInstance> sides)
      : trace_(trace), sides_(std::move(sides)), scene_{.info = trace.info()} {}

  Scene Run(const sim::Finding& finding) && {
    ChooseLanes(finding);
    std::map<Rank, std::int64_t> seen;
    scene_.timeline =
        BuildTimeline(trace_, {lanes_.begin(), lanes_.end()}, [&](const Event& event) {
          return IsNear(event.rank, seen[event.rank]++) || PassesOwnership(event.op);
        });
    for (const sim::CallInstance& side : sides_) {
      const auto call = std::ranges::find_if(calls(), [&](const Timeline::Call& each) {
        return each.place.SameCall(side) && each.event.op == side.op;
      });
      if (call != calls().end()) scene_.sides.push_back(call - calls().begin());
    }
    FindMemory();
    return std::move(scene_);
  }

 private:
  [[nodiscard]] const std::vector<Timeline::Call>& calls() const { return scene_.timeline.calls; }

  void ChooseLanes(const sim::Finding& finding) {
    const auto add = [&](Rank rank) {
      if (lanes_.size() < kMostLanes && rank < trace_.info().actors()) lanes_.insert(rank);
    };
    for (const sim::CallInstance& side : sides_) add(side.rank);
    for (const sim::Location& location : finding.context) add(location.place.rank);
    if (static_cast<std::size_t>(trace_.info().actors()) <= kMostLanes || lanes_.empty()) {
      for (Rank rank = 0; rank < static_cast<Rank>(kMostLanes); ++rank) add(rank);
    }
    for (const Rank rank : lanes_)
      ForEachEvent(trace_, rank, [&](const Event&) { ++lengths_[rank]; });
  }

  // A witness ends where its fault shows.
  [[nodiscard]] bool IsNear(Rank rank, std::int64_t index) const {
    return index >= lengths_.at(rank) - kCallsAroundASide ||
           std::ranges::any_of(sides_, [&](const sim::CallInstance& side) {
             return side.rank == rank && std::abs(side.index - index) <= kCallsAroundASide;
           });
  }

  void FindMemory() {
    if (scene_.sides.empty()) return;
    const Timeline::Call& first = calls()[scene_.sides.front()];
    const Timeline::Call& last = calls()[scene_.sides.back()];
    for (const Timeline::Footprint& one : first.footprints) {
      for (const Timeline::Footprint& other : last.footprints) {
        if (&first == &last || one.space != other.space || !(one.writes || other.writes)) continue;
        if (const auto overlap = FindOverlap(one.bytes, other.bytes))
          return MapBytes(one, other, *overlap);
      }
    }
    for (const Timeline::Call* side : {&first, &last}) {
      if (PassesOwnership(side->event.op) && scene_.story.empty())
        TellStory(side->place.process, side->event.address);
    }
  }

  void MapBytes(const Timeline::Footprint& one, const Timeline::Footprint& other,
                ByteRange overlap) {
    const std::int64_t block = TellStory(one.space, overlap.begin);
    const std::int64_t base = one.base != 0 ? one.base : other.base != 0 ? other.base : block;
    scene_.overlap = {overlap.begin - base, overlap.end - base};
    for (const auto& [footprint, call] :
         {std::pair(&one, scene_.sides.front()), std::pair(&other, scene_.sides.back())}) {
      const auto runs = footprint->bytes.Blocks(kMostRuns);
      Scene::Strip& strip = scene_.strips.emplace_back(Scene::Strip{
          .call = call,
          .writes = footprint->writes,
          .runs = runs.value_or(
              std::vector{ByteRange{footprint->bytes.begin(), footprint->bytes.end()}}),
          .exact = runs.has_value()});
      for (ByteRange& run : strip.runs) run = {run.begin - base, run.end - base};
    }
  }

  // Returns where the block begins, or zero if none is known.
  std::int64_t TellStory(Rank process, std::int64_t address) {
    const auto holds = [](const Event& block, std::int64_t byte) {
      return byte >= block.address && static_cast<std::uint64_t>(byte) - block.address <
                                          static_cast<std::uint64_t>(block.size);
    };
    const std::size_t first_side = *std::min_element(scene_.sides.begin(), scene_.sides.end());
    std::optional<std::size_t> start;
    for (std::size_t number = 0; number < calls().size(); ++number) {
      const auto& [event, place] = std::tie(calls()[number].event, calls()[number].place);
      // Memory that was never allocated, such as the stack, is first heard of as it is lent.
      if (place.process == process && PassesOwnership(event.op) && holds(event, address) &&
          (!start || (Allocates(event.op) && number <= first_side)))
        start = number;
    }
    if (!start) return 0;
    const Event& block = calls()[*start].event;
    std::set<Handle> windows;
    for (std::size_t number = *start; number < calls().size(); ++number) {
      const Event& event = calls()[number].event;
      const bool is_part =
          calls()[number].place.process == process && PassesOwnership(event.op) &&
          (event.op == Op::kWinFree ? windows.contains(event.object) : holds(block, event.address));
      if (is_part && FamilyOf(event.op) == Family::kWindow)
        windows.insert(event.created != kNullHandle ? event.created : event.object);
      if ((is_part && scene_.story.size() < kLongestStory) ||
          std::ranges::count(scene_.sides, number) > 0)
        scene_.story.push_back(number);
    }
    std::ranges::stable_sort(scene_.story, {},
                             [&](std::size_t call) { return calls()[call].step; });
    return block.address;
  }

  const Trace& trace_;
  std::vector<sim::CallInstance> sides_;
  std::set<Rank> lanes_;
  std::map<Rank, std::int64_t> lengths_;
  Scene scene_;
};

}  // namespace

std::optional<Scene> StageScene(const TraceInfo& info, const ReportedFinding& reported) {
  const sim::Finding& finding = reported.finding;
  try {
    const std::unique_ptr<Trace> witness = ParseText(reported.witness, "witness");
    const Layer layer = IsLibraryLayer(*witness)                 ? Layer::kLibrary
                        : finding.kind == sim::Kind::kCorruption ? Layer::kData
                                                                 : Layer::kCalls;
    const std::unique_ptr<Trace> view = View(*witness, layer);
    return SceneBuilder(*view, SidesIn(*witness, KeyOf(info, finding), finding.kind)).Run(finding);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace rmacheck
