#include "sim/order/tick_tree.h"

#include <algorithm>
#include <atomic>
#include <limits>

namespace rmacheck::sim {
namespace {

std::uint64_t NewName() {
  constexpr std::uint64_t kBatch = 1 << 16;
  static std::atomic<std::uint64_t> batches = 0;
  thread_local std::uint64_t next = 0;
  if (next % kBatch == 0) next = kBatch * ++batches;
  return next++;
}

}  // namespace

TickTree::Node& TickTree::Own(NodePointer& link, int shift) {
  if (!link) {
    link = std::make_shared<Node>(Node{.shift = shift});
  } else if (link.use_count() > 1) {
    link = std::make_shared<Node>(
        Node{.shift = shift, .ticks = link->ticks, .children = link->children});
  }
  link->name = NewName();
  return *link;
}

bool TickTree::IsKnownToInclude(Node& node, const Node& other) {
  return std::atomic_ref(node.included).load(std::memory_order_relaxed) == other.name;
}

TickTree::NodePointer TickTree::Lifted(NodePointer link, int shift) {
  while (link && link->shift < shift) {
    link = std::make_shared<Node>(
        Node{.shift = link->shift + kBits, .children = {link}, .name = NewName()});
  }
  return link;
}

void TickTree::Raise(Rank rank, Ticks ticks) {
  auto position = static_cast<std::size_t>(rank);
  int shift = root_ ? root_->shift : 0;
  while (position >> shift >= kFanOut) shift += kBits;
  if (root_ && root_->shift < shift) root_ = Lifted(std::move(root_), shift);
  NodePointer* link = &root_;
  for (; shift > 0; shift -= kBits) {
    std::vector<NodePointer>& children = Own(*link, shift).children;
    const std::size_t child = position >> shift;
    position -= child << shift;
    if (children.size() <= child) children.resize(child + 1);
    link = &children[child];
  }
  std::vector<Ticks>& leaf = Own(*link, 0).ticks;
  if (leaf.size() <= position) leaf.resize(position + 1);
  leaf[position] = {std::max(leaf[position].forced, ticks.forced),
                    std::max(leaf[position].observed, ticks.observed)};
}

// `theirs` has turned out to include the node called `name`.
void TickTree::Adopt(NodePointer& mine, const NodePointer& theirs, std::uint64_t name) {
  std::atomic_ref(theirs->included).store(name, std::memory_order_relaxed);
  mine = theirs;
}

void TickTree::JoinLeaves(NodePointer& mine, const NodePointer& theirs, Order order) {
  const bool forced = order == Order::kForced;
  const std::vector<Ticks>& news = theirs->ticks;
  const std::size_t known = mine ? mine->ticks.size() : 0;
  bool learns = known < news.size();
  bool knows_more = known > news.size();
  for (std::size_t rank = 0; rank < std::min(known, news.size()); ++rank) {
    const Ticks old = mine->ticks[rank];
    learns |= news[rank].observed > old.observed || (forced && news[rank].forced > old.forced);
    knows_more |= old.observed > news[rank].observed || old.forced > news[rank].forced;
  }
  if (!learns) return;
  // A leaf that is nobody else's is cheaper to change than to copy later.
  if (forced && !knows_more && mine.use_count() != 1) return Adopt(mine, theirs, mine->name);
  std::vector<Ticks>& leaf = Own(mine, 0).ticks;
  if (known < news.size()) leaf.resize(news.size());
  for (std::size_t rank = 0; rank < news.size(); ++rank) {
    leaf[rank] = {std::max(leaf[rank].forced, forced ? news[rank].forced : 0),
                  std::max(leaf[rank].observed, news[rank].observed)};
  }
}

void TickTree::JoinNodes(NodePointer& mine, const NodePointer& theirs, Order order,
                         const Node* joined) {
  if (!theirs || mine == theirs) return;
  if (!mine && order == Order::kForced) {
    mine = theirs;
    return;
  }
  if (mine && IsKnownToInclude(*mine, *theirs)) return;
  if (mine && order == Order::kForced && IsKnownToInclude(*theirs, *mine)) {
    mine = theirs;
    return;
  }
  if (theirs->shift == 0) return JoinLeaves(mine, theirs, order);
  const std::uint64_t old_name = mine ? mine->name : 0;
  const std::vector<NodePointer>& news = theirs->children;
  for (std::size_t child = 0; child < news.size(); ++child) {
    const bool known = mine && child < mine->children.size();
    const Node* const old = joined != nullptr && child < joined->children.size()
                                ? joined->children[child].get()
                                : nullptr;
    if (!news[child] || news[child].get() == old || (known && mine->children[child] == news[child]))
      continue;
    if (known && mine.use_count() == 1) {
      JoinNodes(Own(mine, theirs->shift).children[child], news[child], order, old);
      continue;
    }
    // A shared node is copied only if something in it changes.
    const Node* const before = known ? mine->children[child].get() : nullptr;
    NodePointer after = known ? mine->children[child] : nullptr;
    JoinNodes(after, news[child], order, old);
    if (after.get() == before) continue;
    std::vector<NodePointer>& children = Own(mine, theirs->shift).children;
    if (children.size() <= child) children.resize(child + 1);
    children[child] = std::move(after);
  }
  if (mine && mine->children == news) Adopt(mine, theirs, old_name);
}

void TickTree::Join(const TickTree& other, Order order) {
  if (!other.root_ || Shares(other)) return;
  if (!root_ || root_->shift == other.root_->shift) return JoinNodes(root_, other.root_, order);
  root_ = Lifted(std::move(root_), other.root_->shift);
  JoinNodes(root_, Lifted(other.root_, root_->shift), order);
}

void TickTree::JoinBeyond(const TickTree& other, const TickTree& joined) {
  const auto is_level = [&](const TickTree& tree) {
    return root_ && tree.root_ && tree.root_->shift == root_->shift;
  };
  if (!is_level(other) || !is_level(joined)) return Join(other, Order::kForced);
  JoinNodes(root_, other.root_, Order::kForced, joined.root_.get());
}

void TickTree::Lower(std::vector<const Node*> nodes, std::size_t first, std::vector<Tick>& least) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  if (nodes.front() == nullptr) return;
  const int shift = nodes.front()->shift;
  for (std::size_t part = 0; part < kFanOut && first + (part << shift) < least.size(); ++part) {
    if (shift == 0) {
      Tick& tick = least[first + part] = std::numeric_limits<Tick>::max();
      for (const Node* leaf : nodes)
        tick = std::min(tick, part < leaf->ticks.size() ? leaf->ticks[part].forced : 0);
      continue;
    }
    std::vector<const Node*> children;
    children.reserve(nodes.size());
    for (const Node* node : nodes)
      children.push_back(part < node->children.size() ? node->children[part].get() : nullptr);
    Lower(std::move(children), first + (part << shift), least);
  }
}

std::vector<Tick> TickTree::LeastForced(const std::vector<TickTree>& trees, Rank ranks) {
  std::vector<Tick> least(ranks);
  int shift = 0;
  for (const TickTree& tree : trees) shift = std::max(shift, tree.root_ ? tree.root_->shift : 0);
  std::vector<NodePointer> lifted;
  std::vector<const Node*> roots;
  roots.reserve(trees.size());
  for (const TickTree& tree : trees)
    roots.push_back(lifted.emplace_back(Lifted(tree.root_, shift)).get());
  if (!roots.empty()) Lower(std::move(roots), 0, least);
  return least;
}

}  // namespace rmacheck::sim
