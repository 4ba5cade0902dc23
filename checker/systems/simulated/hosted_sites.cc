#include "checker/systems/simulated/hosted_sites.h"

#include <filesystem>

#include "checker/systems/program/judge.h"
#include "traces/notes.h"

namespace rmacheck::steering {

namespace {

std::string PathOf(const char* module) {
  std::error_code unknown;
  return module[0] == '/'
             ? module
             : std::filesystem::canonical(module[0] == '\0' ? "/proc/self/exe" : module, unknown)
                   .native();
}

}  // namespace

// What reading debug information loads has to be loaded before the program's state is saved.
HostedSites::HostedSites() { symbolizer_.Resolve(PathOf(""), 1); }

SiteId HostedSites::SiteOf(const mpilib::Stage& stage, std::span<const Word> return_addresses) {
  const std::size_t key = boost::hash_range(return_addresses.begin(), return_addresses.end());
  for (auto [known, end] = numbers_.equal_range(key); known != end; ++known) {
    if (std::ranges::equal(sites_[known->second].return_addresses, return_addresses))
      return known->second;
  }
  RawSite& site = sites_.emplace_back(RawSite{{return_addresses.begin(), return_addresses.end()}});
  for (const Word address : return_addresses) {
    Word load_bias = 0;
    const char* const module = stage.ModuleOf(address, load_bias);
    if (module != nullptr && !IsOwnModule(module))
      site.frames.push_back({PathOf(module), address - load_bias});
  }
  site.hash = HashOfFrames(site.frames);
  return numbers_.emplace(key, sites_.size() - 1)->second;
}

HostedSites::Unwound HostedSites::Recall(recorder::Origin origin) const {
  for (auto [known, end] = stacks_.equal_range({origin.return_address, origin.frame}); known != end;
       ++known) {
    const auto& [addresses, slots] = known->second;
    const auto holds = [](const Word* slot, Word address) { return *slot == address; };
    if (std::equal(slots.begin(), slots.end(), addresses.begin() + 1, holds))
      return {addresses, slots};
  }
  return {};
}

void HostedSites::Remember(recorder::Origin origin, Unwound stack) {
  stacks_.emplace(std::pair(origin.return_address, origin.frame),
                  Stack{{stack.return_addresses.begin(), stack.return_addresses.end()},
                        {stack.slots.begin(), stack.slots.end()}});
}

const Lines& HostedSites::Resolve(TraceInfo& info) {
  if (lines_ && info.sites.size() == sites_.size()) return *lines_;
  const auto resolve = [&](const RawFrame& frame) {
    return symbolizer_.Resolve(frame.module, frame.offset);
  };
  while (info.sites.size() < sites_.size())
    info.sites.push_back(ResolveSite(sites_[info.sites.size()].frames, resolve));
  while (info.callers.size() < info.sites.size())
    info.callers.push_back(CallerOfMpi(info.sites[info.callers.size()]));
  return lines_.emplace(info);
}

}  // namespace rmacheck::steering
