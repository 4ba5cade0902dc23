// Two ticks for each rank, in a tree whose copies share all the nodes in which they do not differ.
// Ranks that hear only of their neighbours, or that all learn the same at a barrier, then cost the
// same in a job of any size. Up to kFanOut ranks take one node.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "traces/event.h"

namespace rmacheck::sim {

// A rank's progress. Its call number i, counted from 0, is entered at 2i + 1 and left at 2i + 2.
using Tick = std::int64_t;

// Forced order holds in every schedule that the program cannot tell from this one. Lucky order,
// such as who won a lock, holds in this one alone.
enum class Order : std::uint8_t { kForced, kLucky };

struct Ticks {
  Tick forced = 0;
  Tick observed = 0;
};

class TickTree {
 public:
  [[nodiscard]] bool empty() const { return !root_; }
  [[nodiscard]] bool is_leaf() const { return !root_ || root_->shift == 0; }
  [[nodiscard]] bool Shares(const TickTree& other) const { return root_ == other.root_; }

  [[nodiscard]] Ticks At(Rank rank) const {
    const Node* node = root_.get();
    auto position = static_cast<std::size_t>(rank);
    while (node != nullptr && node->shift != 0) [[unlikely]] {
        const std::size_t child = position >> node->shift;
        position -= child << node->shift;
        node = child < node->children.size() ? node->children[child].get() : nullptr;
      }
    return node != nullptr && position < node->ticks.size() ? node->ticks[position] : Ticks{};
  }

  void Raise(Rank rank, Ticks ticks);
  // With Order::kLucky, it takes only what the other has observed.
  void Join(const TickTree& other, Order order);
  // The same, but quicker where `other` shares nodes with `joined`, which this tree includes.
  void JoinBeyond(const TickTree& other, const TickTree& joined);

  // For each of the first `ranks` ranks, the least forced tick. It visits a shared node once.
  static std::vector<Tick> LeastForced(const std::vector<TickTree>& trees, Rank ranks);

 private:
  static constexpr int kBits = 4;
  static constexpr std::size_t kFanOut = 1 << kBits;

  // What is missing from either list is zero.
  struct Node {
    int shift = 0;  // each child has 2^shift ranks; 0 in a leaf
    std::vector<Ticks> ticks;
    std::vector<std::shared_ptr<Node>> children;
    // News travels from rank to rank, and each would compare the same two nodes again. So a node
    // has a name, new whenever it changes, and notes one that it includes.
    std::uint64_t name = 0;
    std::uint64_t included = 0;  // threads may share the node, so it is used atomically
  };
  using NodePointer = std::shared_ptr<Node>;

  static Node& Own(NodePointer& link, int shift);
  static bool IsKnownToInclude(Node& node, const Node& other);
  static NodePointer Lifted(NodePointer link, int shift);
  static void Adopt(NodePointer& mine, const NodePointer& theirs, std::uint64_t name);
  static void JoinLeaves(NodePointer& mine, const NodePointer& theirs, Order order);
  static void JoinNodes(NodePointer& mine, const NodePointer& theirs, Order order,
                        const Node* joined = nullptr);
  static void Lower(std::vector<const Node*> nodes, std::size_t first, std::vector<Tick>& least);

  NodePointer root_;
};

}  // namespace rmacheck::sim
