// rmacheck's end of the line to each steered rank.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recorder/protocol/message.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::steering {

// A call, or another place in a rank's code, before its frames are resolved.
struct RankCall {
  Rank rank = 0;
  Op op = Op::kInit;
  Form form = Form::kPlain;
  std::vector<RawFrame> frames;
};

// The first rank to end in a way that it should not have, or to give up.
struct RankFailure {
  RankCall last_call;
  std::string what;              // continues "rank 2 "
  std::vector<RawFrame> frames;  // where it ended, if it says
  bool gave_up = false;
};

inline RankFailure Unreached() {
  return {.what = "not every rank reached the channel, which takes that all run on this host",
          .gave_up = true};
}

// A rank or the job has ended, so nothing more can be steered.
struct Disconnected {};

// The same in every run.
std::uint64_t HashOfFrames(const std::vector<RawFrame>& frames);

class Channel {
 public:
  virtual ~Channel() = default;

  // These three throw Disconnected.
  virtual Message Next(Rank rank) = 0;
  virtual void Tell(Rank rank, const Message& message) = 0;
  // Returns the result.
  std::int64_t Order(Rank rank, const Message& order) {
    Tell(rank, order);
    return Next(rank).id;
  }

  [[nodiscard]] virtual Rank ranks() const = 0;
  [[nodiscard]] virtual RankCall Locate(const Event& call) const = 0;
  [[nodiscard]] virtual std::uint64_t HashOfSite(const Event& call) const = 0;
  // Zero if the bytes cannot be read.
  virtual std::uint64_t HashOfMemory(Rank rank, ByteRange bytes) = 0;
  [[nodiscard]] const std::optional<RankFailure>& failure() const { return failure_; }

 protected:
  std::optional<RankFailure> failure_;
};

}  // namespace rmacheck::steering
