// What a steered run offers to its search, and what it cannot.
#pragma once

#include <algorithm>
#include <string>

#include "checker/systems/program/channel.h"
#include "checker/systems/program/transfers.h"

namespace rmacheck::steering {

using sim::Move;

// A move that can be made now. Its `which` is the number of a call among those of its rank:
//   kGrant   of that call's lock, at the member `option`
//   kLand    of that atomic
//   kMatch   of that receive with a message from the member `option`
//   kPoll    that call finds `option`, as in Poll::Findings, or kNothing
//   kStep    that call lands its puts and gets, or looks at memory or a file
//   kReturn  the rank's operations land although no call completes them
// A kLand or kReturn is optional if nothing has enabled the operations.
struct Option {
  Move move;
  sim::Footprints footprints;
  Event call;  // that it comes of; only the rank, operation and site
  // How many rounds of a loop the rank has made in vain, if this move begins another such round.
  std::int64_t rounds = 0;
  std::int64_t round_length = 0;
  Granularity granularity;
  bool cancels = false;  // any move that leads to a message may have got in ahead of it
};

// What the search does not cover.
struct Remark {
  std::string what;
  std::optional<RankCall> call_site;
  bool fatal = false;
};

struct Remarks {
  // It keeps the first place of each text.
  void Add(const Event& call, std::string what, bool fatal) {
    if (std::ranges::count(all, what, &Remark::what) == 0)
      all.push_back({std::move(what), channel.Locate(call), fatal});
  }

  const Channel& channel;
  std::vector<Remark> all;
};

}  // namespace rmacheck::steering
