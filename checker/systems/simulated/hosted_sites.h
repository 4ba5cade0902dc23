// The call stacks of a worker's program, which are the same in all of its runs.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <map>
#include <unordered_map>

#include "checker/folding.h"
#include "mpilib/ranks/stage.h"
#include "recorder/protocol/host.h"
#include "traces/symbols/symbolizer.h"

namespace rmacheck::steering {

class HostedSites {
 public:
  using Word = recorder::Word;
  using Unwound = recorder::Host::Unwound;

  HostedSites();

  // These are as the Host's.
  SiteId SiteOf(const mpilib::Stage& stage, std::span<const Word> return_addresses);
  [[nodiscard]] Unwound Recall(recorder::Origin origin) const;
  void Remember(recorder::Origin origin, Unwound stack);

  [[nodiscard]] const std::vector<RawFrame>& FramesOf(SiteId site) const {
    return sites_[site].frames;
  }
  [[nodiscard]] std::uint64_t HashOf(SiteId site) const { return sites_[site].hash; }
  // Adds the source lines of the sites that `info` lacks.
  const Lines& Resolve(TraceInfo& info);

 private:
  struct Stack {
    std::vector<Word> return_addresses;
    std::vector<const Word*> slots;
  };
  struct RawSite {
    std::vector<Word> return_addresses;
    std::vector<RawFrame> frames;
    std::uint64_t hash = 0;
  };

  std::unordered_multimap<std::pair<Word, Word>, Stack, boost::hash<std::pair<Word, Word>>> stacks_;
  std::unordered_multimap<std::size_t, SiteId> numbers_;  // by a hash of the addresses
  std::vector<RawSite> sites_ = {RawSite()};
  Symbolizer symbolizer_;
  std::optional<Lines> lines_;
};

}  // namespace rmacheck::steering
