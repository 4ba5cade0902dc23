#include "models/interpreter/symmetry.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "sim/order/symmetric_hash.h"

namespace rmacheck::model {

// Returns whether any class was split.
template <typename Key>
bool Symmetry::Split(int team, const Key& key_of_index) {
  std::vector<int>& classes = classes_[team + 1];
  const int size = static_cast<int>(classes.size());
  int index = 0;
  while (index < size && key_of_index(index) == key_of_index(classes[index])) ++index;
  if (index == size) return false;
  std::map<std::pair<int, std::int64_t>, int> lowest;
  std::vector<int> split;
  for (index = 0; index < size; ++index) {
    split.push_back(lowest.try_emplace({classes[index], key_of_index(index)}, index).first->second);
  }
  classes = std::move(split);
  Colour();
  return true;
}

Symmetry::Symmetry(const Program& program, bool enabled) : indexings_(program.variables.size()) {
  classes_.emplace_back(program.info.ranks);
  for (const Team& team : program.teams) classes_.emplace_back(team.size);
  for (Rank rank = 0; rank < program.info.ranks; ++rank) roles_.push_back({rank, -1, rank});
  for (Rank rank = 0; rank < program.info.ranks; ++rank) {
    for (int team = 0; team < std::ssize(program.teams); ++team) {
      if (rank < program.teams[team].first_rank || rank >= program.teams[team].end_rank) continue;
      for (int index = 0; index < program.teams[team].size; ++index)
        roles_.push_back({rank, team, index});
    }
  }
  Colour();
  for (int team = -1; team < std::ssize(program.teams) && !enabled; ++team) {
    Split(team, [](int index) { return index; });
  }
  // The simulator speaks of members as if they were ranks.
  if (program.communicators.size() > 1 && Split(-1, [](int index) { return index; })) {
    broken_at_ = program.communicators[1].site;
  }
  for (const Variable& variable : program.variables) {
    if (variable.home >= 0) Split(-1, [&](int index) { return index == variable.home; });
  }
  for (const Team& team : program.teams) {
    Split(-1, [&](int index) { return index >= team.first_rank && index < team.end_rank; });
  }
}

void Symmetry::Colour() {
  colours_.clear();
  alone_.clear();
  for (const Role& role : roles_) {
    const std::vector<int>& classes = classes_[role.team + 1];
    alone_.push_back(std::ranges::count(classes, classes[role.index]) == 1 ? 1 : 0);
    const bool fixed = alone_.back() != 0 && alone_[role.process] != 0;
    colours_.push_back(fixed ? 0 : sim::Mix(1, role.team, classes[role.index]) | 1);
  }
}

void Symmetry::Dissolve(Rank actor, SiteId site) {
  const Role role = roles_[actor];
  const std::vector<int> classes = classes_[role.team + 1];
  Split(role.team, [&](int index) { return classes[index] == classes[role.index] ? index : -1; });
  if (broken_at_ == 0) broken_at_ = site;
  throw Restart();
}

template <typename Key>
void Symmetry::SplitClassOf(Rank actor, const Key& key_of_index, SiteId site) {
  const Role& role = roles_[actor];
  const std::vector<int>& classes = classes_[role.team + 1];
  if (!Split(role.team, [&](int index) {
        return classes[index] == classes[role.index] ? std::int64_t{key_of_index(index)} : 0;
      }))
    return;
  if (broken_at_ == 0) broken_at_ = site;
  throw Restart();
}

void Symmetry::RequireSameResult(Operation operation, Scalar scalar, Value a, Value b,
                                 SiteId site) {
  if (a.tag == b.tag) Plain(a, site);
  const bool is_first = a.tag == Tag::kActor;
  const auto result = [&](int index) {
    return Compute(operation, scalar, is_first ? index : a.bits, is_first ? b.bits : index)
        .value_or(std::numeric_limits<std::int64_t>::min() + index);
  };
  SplitClassOf(static_cast<Rank>(is_first ? a.bits : b.bits), result, site);
}

void Symmetry::SetApart(Rank actor, SiteId site) {
  if (alone_[actor] == 0)
    SplitClassOf(
        actor, [&](int index) { return index == roles_[actor].index; }, site);
}

bool Symmetry::Index(int variable, const Indexing& indexing) {
  if (indexings_[variable].stride != 0) return indexings_[variable] == indexing;
  indexings_[variable] = indexing;
  throw Restart();
}

bool Symmetry::Compare(Operation operation, Value a, Value b, SiteId site) {
  const auto holds = [&](std::int64_t x, std::int64_t y) {
    return Compute(operation, Scalar::kLong, x, y) == 1;
  };
  const Role& role = roles_[a.tag == Tag::kActor ? a.bits : b.bits];
  if (a.tag == Tag::kActor && b.tag == Tag::kActor) {
    const Role& other = roles_[b.bits];
    const bool alike = role.team == other.team && (role.team < 0 || role.process == other.process);
    if (a.bits != b.bits && (!alike || operation > Operation::kUnequal)) Plain(a, site);
    return holds(a.bits, b.bits);
  }
  const auto result = [&](int index) {
    return a.tag == Tag::kActor ? holds(index, b.bits) : holds(a.bits, index);
  };
  const auto [actor, constant] =
      a.tag == Tag::kActor ? std::pair(a.bits, b.bits) : std::pair(b.bits, a.bits);
  if (constant >= 0 && constant < std::ssize(classes_[role.team + 1]))
    SplitClassOf(static_cast<Rank>(actor), result, 0);
  return result(role.index);
}

std::int64_t Symmetry::AsRank(Value value, SiteId site) {
  if (value.tag == Tag::kActor)
    return roles_[value.bits].team < 0 ? value.bits : Plain(value, site);
  if (value.bits >= 0 && value.bits < std::ssize(classes_[0]) && alone_[value.bits] == 0) {
    RequireWholeClasses(value.bits, value.bits + 1);
  }
  return value.bits;
}

void Symmetry::RequireWholeClasses(std::int64_t first_rank, std::int64_t end_rank) {
  if (Split(-1, [&](int index) { return index >= first_rank && index < end_rank; }))
    throw Restart();
}

void Symmetry::DissolveRanks(SiteId site) {
  if (!Split(-1, [](int index) { return index; })) return;
  if (broken_at_ == 0) broken_at_ = site;
  throw Restart();
}

void Symmetry::DissolveAll(SiteId site) {
  const auto shared = std::ranges::find(alone_, 0);
  if (shared != alone_.end()) Dissolve(static_cast<Rank>(shared - alone_.begin()), site);
}

void Symmetry::Merge(const Symmetry& other) {
  for (int team = -1; team + 1 < std::ssize(classes_); ++team) {
    Split(team, [&](int index) { return other.classes_[team + 1][index]; });
  }
  for (std::size_t variable = 0; variable < indexings_.size(); ++variable) {
    if (indexings_[variable].stride == 0) indexings_[variable] = other.indexings_[variable];
  }
  if (broken_at_ == 0) broken_at_ = other.broken_at_;
}

std::vector<std::string> Symmetry::Describe() const {
  std::vector<std::string> descriptions;
  for (const std::vector<int>& classes : classes_) {
    for (int first = 0; first < std::ssize(classes); ++first) {
      const auto count = std::ranges::count(classes, first);
      if (count < 2) continue;
      descriptions.push_back(
          fmt::format("{} {}", count, &classes == &classes_.front() ? "ranks" : "threads"));
    }
  }
  return descriptions;
}

}  // namespace rmacheck::model
