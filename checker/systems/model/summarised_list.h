// A list whose scans skip whole stretches of items, by a summary of each stretch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace rmacheck::explore {

// A Summary is made from one item, and `Add` joins another summary to it.
template <typename Item, typename Summary>
class SummarisedList {
 public:
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }
  [[nodiscard]] const Item& operator[](std::size_t position) const { return items_[position]; }

  void Append(Item item) {
    items_.push_back(std::move(item));
    if (items_.size() >= kShortestSummarised && items_.size() % kFanOut == 0) Summarise();
  }

  template <typename Edit>
  void Change(std::size_t position, const Edit& edit) {
    edit(items_[position]);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      position /= kFanOut;
      if (position < levels_[level].size()) levels_[level][position] = SummaryOf(level, position);
    }
  }

  // Calls visit(position) in order, except within stretches whose summary does not matter.
  template <typename Matters, typename Visit>
  void Scan(const Matters& matters, const Visit& visit) const {
    for (std::size_t position = 0; position < items_.size();) {
      std::size_t skipped = 0;
      std::size_t width = kFanOut;
      for (const std::vector<Summary>& level : levels_) {
        if (position % width != 0 || position / width >= level.size() ||
            matters(level[position / width]))
          break;
        skipped = width;
        width *= kFanOut;
      }
      if (skipped == 0) visit(position++);
      position += skipped;
    }
  }

  // `matters` has to hold for each stretch with an item that goes.
  template <typename Matters, typename Goes>
  void Erase(const Matters& matters, const Goes& goes) {
    std::size_t first = levels_.empty() ? 0 : items_.size();
    if (first > 0) {
      Scan(matters, [&](std::size_t position) {
        if (position < first && goes(items_[position])) first = position;
      });
    }
    items_.erase(
        std::remove_if(items_.begin() + static_cast<std::ptrdiff_t>(first), items_.end(), goes),
        items_.end());
    for (std::vector<Summary>& level : levels_) {
      first /= kFanOut;
      if (first < level.size())
        level.erase(level.begin() + static_cast<std::ptrdiff_t>(first), level.end());
    }
    if (items_.size() < kShortestSummarised) levels_.clear();
  }

 private:
  static constexpr std::size_t kFanOut = 16;
  // A short list is cheaper to scan than to summarise and to copy.
  static constexpr std::size_t kShortestSummarised = 256;

  [[nodiscard]] Summary SummaryOf(std::size_t level, std::size_t stretch) const {
    const auto part = [&](std::size_t index) {
      const std::size_t position = stretch * kFanOut + index;
      return level == 0 ? Summary(items_[position]) : levels_[level - 1][position];
    };
    Summary summary = part(0);
    for (std::size_t index = 1; index < kFanOut; ++index) summary.Add(part(index));
    return summary;
  }

  void Summarise() {
    for (std::size_t level = 0, count = items_.size() / kFanOut; count > 0;
         ++level, count /= kFanOut) {
      if (level == levels_.size()) levels_.emplace_back();
      while (levels_[level].size() < count)
        levels_[level].push_back(SummaryOf(level, levels_[level].size()));
    }
  }

  std::vector<Item> items_;
  // Level 0 has a summary for each kFanOut items, level 1 for each kFanOut of those, and so on.
  std::vector<std::vector<Summary>> levels_;
};

}  // namespace rmacheck::explore
