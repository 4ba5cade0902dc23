// Which ranks and threads are interchangeable. All start out so; whatever a run does that tells
// two of them apart splits their class, and the search starts again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/interpreter/value.h"
#include "models/program.h"

namespace rmacheck::model {

// What the search took for granted is false. It has been corrected, and the search has to restart.
struct Restart {};

// Where an actor stands among those that run the same code.
struct Role {
  Rank process = 0;
  int team = -1;  // -1 for a rank
  int index = 0;
};

// An array that has one element for each actor of a run of numbers, or rows of such elements.
struct Indexing {
  Rank first = 0;
  Rank count = 0;
  std::int64_t stride = 0;  // 0 for any other variable

  [[nodiscard]] Rank ActorAt(std::int64_t offset) const {
    return first + static_cast<Rank>(offset / stride % count);
  }
  // Where that byte would be if the element were the first actor's.
  [[nodiscard]] std::int64_t Anonymous(std::int64_t offset) const {
    return offset - (ActorAt(offset) - first) * stride;
  }
  // Calls visit(bytes, actor) for the part of `range` in each element.
  template <typename Visit>
  void ForEachElement(ByteRange range, const Visit& visit) const {
    for (std::int64_t at = range.begin; at < range.end; at += stride - at % stride)
      visit(ByteRange{at, std::min(range.end, at + stride - at % stride)}, ActorAt(at));
  }
  bool operator==(const Indexing&) const = default;
};

class Symmetry {
 public:
  Symmetry(const Program& program, bool enabled);

  [[nodiscard]] const Role& RoleOf(Rank actor) const { return roles_[actor]; }
  // For sim::SymmetricHash.
  [[nodiscard]] std::span<const std::uint64_t> colours() const { return colours_; }
  // What `me` or `thread` gives.
  [[nodiscard]] Value NumberOf(Rank actor) const {
    return alone_[actor] != 0 ? Value{roles_[actor].index} : Value{actor, Tag::kActor};
  }

  // These throw Restart where the answer would tell equals apart.
  std::int64_t Plain(Value value, SiteId site) {
    if (value.tag == Tag::kActor) Dissolve(static_cast<Rank>(value.bits), site);
    return value.bits;
  }
  bool Compare(Operation operation, Value a, Value b, SiteId site);
  // Makes sure that arithmetic with one actor's number has the same result for all its equals.
  void RequireSameResult(Operation operation, Scalar scalar, Value a, Value b, SiteId site);
  void SetApart(Rank actor, SiteId site);
  // Whether the variable's elements are renamed with the actors. The first claim decides.
  bool Index(int variable, const Indexing& indexing);
  [[nodiscard]] const Indexing& IndexingOf(int variable) const { return indexings_[variable]; }
  // A value that is used to name a rank. It may be out of range.
  std::int64_t AsRank(Value value, SiteId site);
  void RequireWholeClasses(std::int64_t first_rank, std::int64_t end_rank);
  void DissolveRanks(SiteId site);
  void DissolveAll(SiteId site);

  // Takes over the other's distinctions.
  void Merge(const Symmetry& other);

  // "8 ranks", for each class of several.
  [[nodiscard]] std::vector<std::string> Describe() const;
  // Where the number of an actor was first computed with, or 0.
  [[nodiscard]] SiteId broken_at() const { return broken_at_; }

 private:
  template <typename Key>
  bool Split(int team, const Key& key_of_index);
  [[noreturn]] void Dissolve(Rank actor, SiteId site);
  void Colour();
  template <typename Key>
  void SplitClassOf(Rank actor, const Key& key_of_index, SiteId site);

  std::vector<Role> roles_;
  std::vector<std::vector<int>> classes_;  // by team + 1, then index: the class's lowest index
  std::vector<std::uint64_t> colours_;
  std::vector<char> alone_;
  std::vector<Indexing> indexings_;  // by variable
  SiteId broken_at_ = 0;
};

}  // namespace rmacheck::model
