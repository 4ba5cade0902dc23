#include "checker/search/contrast.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rmacheck::search {
namespace {

using Kind = sim::Move::Kind;

constexpr std::size_t kMostNamed = 3;
constexpr std::size_t kFarthestBack = 1000;

bool Writes(const Turn& turn) {
  return std::ranges::any_of(turn.footprints, &sim::Footprint::writes);
}

bool AreDependent(const Turn& a, const Turn& b) {
  return sim::AreDependent({a.footprints.begin(), a.footprints.end()},
                           {b.footprints.begin(), b.footprints.end()});
}

bool HasOptions(const sim::Move& move) {
  return move.kind == Kind::kMatch || move.kind == Kind::kPoll || move.kind == Kind::kChoose;
}

}  // namespace

std::vector<Contrast> Contrasts(std::span<const Turn> failing, std::span<const Turn> passing) {
  std::map<Turn::Key, std::size_t> positions;
  for (std::size_t position = 0; position < passing.size(); ++position)
    positions.try_emplace(passing[position].key, position);
  std::vector<Contrast> contrasts;
  for (std::size_t turn = 0; turn < failing.size(); ++turn) {
    const auto own = positions.find(failing[turn].key);
    if (own == positions.end()) continue;
    const sim::Move& there = passing[own->second].move;
    if (HasOptions(there) && there.option != failing[turn].move.option) {
      contrasts.push_back({turn, std::nullopt, there.option});
      continue;
    }
    for (std::size_t earlier = turn; earlier-- > 0 && turn - earlier < kFarthestBack;) {
      const auto other = positions.find(failing[earlier].key);
      if (other == positions.end() || other->second < own->second ||
          !AreDependent(failing[earlier], failing[turn]))
        continue;
      contrasts.push_back({turn, earlier});
      if (Writes(failing[earlier])) break;
    }
  }
  std::stable_partition(contrasts.begin(), contrasts.end(), [&](const Contrast& each) {
    return !each.overtaken_by ||
           (Writes(failing[each.turn]) && Writes(failing[*each.overtaken_by]));
  });
  return contrasts;
}

std::vector<std::string> DescribeContrasts(std::span<const Turn> failing,
                                           std::span<const Contrast> contrasts,
                                           const std::function<std::string(std::size_t)>& name) {
  std::vector<std::string> sentences;
  for (const auto& [turn, overtaken_by, other_option] : contrasts) {
    if (sentences.size() == kMostNamed) break;
    sim::Move other = failing[turn].move;
    other.option = other_option;
    const Kind kind = other.kind;
    const char* verb = kind == Kind::kLand    ? "landed"
                       : kind == Kind::kGrant ? "got the lock"
                                              : "came";
    std::string sentence =
        overtaken_by
            ? fmt::format("what mattered: {} {} after {}; in a schedule that passes, it is first",
                          name(turn), verb, name(*overtaken_by))
            : fmt::format("what mattered: {} {}; in a schedule that passes, it {}", name(turn),
                          DescribeMove(failing[turn].move), DescribeMove(other));
    if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
  }
  return sentences;
}

std::string DescribeMove(const sim::Move& move) {
  switch (move.kind) {
    case Kind::kLand:
      return "lands";
    case Kind::kGrant:
      return fmt::format("gets the lock of rank {}", move.option);
    case Kind::kMatch:
      return fmt::format("takes a message from rank {}", move.option);
    case Kind::kPoll:
      return move.option < 0 ? "finds nothing" : fmt::format("finds outcome {}", move.option);
    case Kind::kChoose:
      return fmt::format("takes alternative {}", move.option);
    case Kind::kReturn:
      return "lets its rank's operations land";
    case Kind::kStep:
      break;
  }
  return "goes on";
}

}  // namespace rmacheck::search
