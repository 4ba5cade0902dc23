#include "traces/binary/reading/folder_trace.h"

#include <fmt/core.h>

#include <map>

#include "traces/binary/manifest.h"
#include "traces/binary/rank_list.h"
#include "traces/binary/reading/readers.h"

namespace rmacheck {
namespace {

using namespace binary;

// Gives equal stacks one id, whichever ranks they come from.
class SiteTable {
 public:
  SiteTable(const RunSummary& run, std::vector<Site>& sites) : run_(run), sites_(sites) {}

  SiteId Add(const std::vector<RawFrame>& raw_frames) {
    const auto [by_raw, unseen] = by_raw_frames_.try_emplace(raw_frames);
    if (unseen) {
      const auto [by_site, is_new] = by_site_.try_emplace(Resolve(raw_frames), sites_.size());
      if (is_new) sites_.push_back(by_site->first);
      by_raw->second = by_site->second;
    }
    return by_raw->second;
  }

 private:
  [[nodiscard]] Site Resolve(const std::vector<RawFrame>& raw_frames) const {
    Site site;
    for (const RawFrame& raw : raw_frames) {
      if (site.frames.size() >= kMaxFrames) break;
      const auto found = run_.frames.find(raw);
      if (found == run_.frames.end() || found->second.empty()) {
        site.frames.push_back({.module = raw.module, .offset = raw.offset});
      } else {
        site.frames.insert(site.frames.end(), found->second.begin(), found->second.end());
      }
    }
    return site;
  }

  const RunSummary& run_;
  std::vector<Site>& sites_;
  std::map<std::vector<RawFrame>, SiteId> by_raw_frames_;
  std::map<Site, SiteId> by_site_ = {{Site{}, 0}};
};

void RequireFingerprint(RankIndex& index, const Fingerprint& expected) {
  if (index.header && index.fingerprint.identity != expected.identity) {
    index.Discard(fmt::format("the file is from another run than {}", kManifestName));
  } else if (index.events.cut.empty() && index.fingerprint != expected) {
    const bool in_tail = index.fingerprint.size == expected.size && !index.events.tail_path.empty();
    index.events.cut = fmt::format("{}: the rank's files have changed since the run ended",
                                   in_tail ? index.events.tail_path : index.events.path);
  }
}

class FolderTrace final : public Trace {
 public:
  FolderTrace(const std::filesystem::path& folder, const RunSummary& without_manifest) {
    const std::optional<Manifest> manifest = LoadManifest(folder);
    const RunSummary& run = manifest ? manifest->run : without_manifest;
    if (run.jobs > 0) {
      throw InputError(fmt::format("{}: this run had {} jobs; name one of them, such as {}",
                                   folder.string(), run.jobs, (folder / "job-1").string()));
    }
    info_.ranks = manifest ? CheckedRankCount(folder, *manifest) : CountRanks(folder);
    if (!manifest && info_.ranks == 0) {
      throw InputError(fmt::format("{}: this folder is not a trace: it has neither {} nor {}",
                                   folder.string(), kManifestName, RankFileName(0)));
    }
    info_.command = run.command;
    info_.failure = run.failure;
    info_.death = run.death;
    if (info_.ranks == 0 && info_.failure.empty()) info_.failure = "no MPI process was seen";

    SiteTable sites(run, info_.sites);
    for (Rank rank = 0; rank < info_.ranks; ++rank) {
      RankIndex index = IndexRank(folder, rank);
      RequireRankCount(index, info_.ranks);
      if (manifest) RequireFingerprint(index, manifest->ranks[rank]);
      AddRank(std::move(index), sites);
    }
  }

  const TraceInfo& info() const override { return info_; }

  std::unique_ptr<EventReader> Open(Rank actor) const override {
    const Thread thread =
        actor < info_.ranks ? Thread{actor, -1} : info_.threads.at(actor - info_.ranks);
    const StoredRank& stored = ranks_.at(thread.process);
    const auto open_rank = [this, &stored, process = thread.process] {
      return ReadRank(stored.events, stored.sites, process, info_.actors());
    };
    if (stored.threads == nullptr) return open_rank();
    return stored.threads->Open(open_rank, thread.number + 1, actor, info_.ranks);
  }

 private:
  struct StoredRank {
    RankChunks events;
    std::unique_ptr<ThreadReaders> threads;  // if it has any
    std::vector<SiteId> sites = {0};
  };

  static Rank CheckedRankCount(const std::filesystem::path& folder, const Manifest& manifest) {
    const auto count = static_cast<Rank>(manifest.ranks.size());
    const std::vector<Rank> present = ListRanks(folder);
    if (!present.empty() && present.back() >= count) {
      throw InputError(fmt::format("{}: the file is from another run: this one had {} ranks",
                                   (folder / RankFileName(present.back())).string(), count));
    }
    return count;
  }

  void AddRank(RankIndex index, SiteTable& sites) {
    info_.hosts.push_back(index.header ? index.header->host : "");
    info_.has_data |= index.header && index.header->has_data;
    info_.deep |= index.header && index.header->deep;
    info_.instrumented |= index.header && index.header->instrumented;
    for (std::int32_t number = 0; number < index.threads; ++number)
      info_.threads.push_back({static_cast<Rank>(ranks_.size()), number});
    if (index.header && !std::exchange(described_, true)) {
      info_.library = index.header->library;
      info_.environment = index.header->environment;
      info_.big_endian = index.big_endian;
    }
    StoredRank& stored = ranks_.emplace_back(StoredRank{std::move(index.events)});
    if (index.threads > 0) stored.threads = std::make_unique<ThreadReaders>();
    for (const auto& raw_frames : index.sites) stored.sites.push_back(sites.Add(raw_frames));
  }

  TraceInfo info_;
  bool described_ = false;
  std::vector<StoredRank> ranks_;
};

}  // namespace

std::unique_ptr<Trace> OpenFolder(const std::filesystem::path& folder) {
  return OpenFolder(folder, {.failure = DescribeMissingManifest(folder)});
}

std::unique_ptr<Trace> OpenFolder(const std::filesystem::path& folder,
                                  const RunSummary& without_manifest) {
  return std::make_unique<FolderTrace>(folder, without_manifest);
}

}  // namespace rmacheck
