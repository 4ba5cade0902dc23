#include "checker/library/data/window_image.h"

#include <algorithm>

#include "checker/library/data/data_access.h"

namespace rmacheck::bytes {

void WindowImage::Update(std::span<const Event> looks, sim::Tick when) {
  const std::vector<ByteRange> earlier = std::exchange(watched_, {});
  for (const Event& look : looks) {
    ByteRange key{look.address, 0};
    if (look.size <= 0 || __builtin_add_overflow(look.address, look.size, &key.end)) continue;
    if (look.Has(flag::kFresh)) regions_.erase(key);
    const auto [region, fresh] = regions_.try_emplace(key);
    for (const auto& [address, bytes] : RunsOf(look)) {
      if (!fresh && std::ranges::binary_search(earlier, key)) {
        changes_.push_back(
            {when, address, region->second.Read({address, address + std::ssize(bytes)})});
      }
      region->second.Write(address, bytes);
    }
    watched_.push_back(key);
  }
  std::ranges::sort(watched_);
}

void WindowImage::ForgetBefore(sim::Tick when) {
  while (!changes_.empty() && changes_.front().when < when) changes_.pop_front();
}

std::optional<ByteRange> WindowImage::RegionOf(ByteRange range) const {
  // Regions seldom overlap, so the one wanted is among the last few that begin early enough.
  constexpr int kMostTried = 8;
  auto after = std::ranges::upper_bound(watched_, range.begin, {}, &ByteRange::begin);
  for (int tried = 0; after != watched_.begin() && tried < kMostTried; ++tried) {
    if ((--after)->end >= range.end) return *after;
  }
  return std::nullopt;
}

std::string WindowImage::Now(ByteRange range) const {
  const std::optional<ByteRange> region = RegionOf(range);
  return region ? regions_.at(*region).Read(range) : "";
}

std::string WindowImage::Now(const ByteSet& bytes) const {
  std::string all;
  bytes.ForEachRun([&](ByteRange run) { all += Now(run); });
  return std::ssize(all) == bytes.size() ? all : "";
}

template <typename Visit>
void WindowImage::GoBack(sim::Tick when, ByteRange range, const Visit& visit) const {
  std::string bytes = Now(range);
  if (bytes.empty()) return;
  visit(bytes);
  for (auto change = changes_.rbegin(); change != changes_.rend() && change->when > when;
       ++change) {
    const std::int64_t begin = std::max(range.begin, change->address);
    const std::int64_t end = std::min(range.end, change->address + std::ssize(change->old));
    if (begin >= end) continue;
    change->old.copy(&bytes[begin - range.begin], end - begin, begin - change->address);
    visit(bytes);
  }
}

std::string WindowImage::At(sim::Tick when, ByteRange range) const {
  std::string then;
  GoBack(when, range, [&](const std::string& bytes) { then = bytes; });
  return then;
}

bool WindowImage::HasChangedSince(sim::Tick when, ByteRange range) const {
  const std::string now = Now(range);
  bool changed = now.empty();
  GoBack(when, range, [&](const std::string& bytes) { changed |= bytes != now; });
  return changed;
}

}  // namespace rmacheck::bytes
