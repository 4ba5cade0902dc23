// rmacheck's end of the steering channel: a socket in a folder that only this user can enter.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/descriptor.h"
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

class Channel {
 public:
  // Throws InputError.
  Channel();
  Channel(const Channel&) = delete;
  ~Channel();

  [[nodiscard]] std::string path() const { return folder_ / "socket"; }

  // Waits for every rank. The file `job_end` becomes readable when the job has ended. This and the
  // next three throw Disconnected.
  void Gather(int job_end);
  Message Next(Rank rank);
  void Tell(Rank rank, const Message& message);
  // Returns the result.
  std::int64_t Order(Rank rank, const Message& order);

  // Listens for last words until the job ends, which it returns, or the time is over.
  bool Linger(double seconds);
  // Ranks that wait for orders exit.
  void HangUp();

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(lines_.size()); }
  [[nodiscard]] bool threaded() const { return threaded_; }
  [[nodiscard]] bool debugged() const;
  [[nodiscard]] const std::optional<RankFailure>& failure() const { return failure_; }
  [[nodiscard]] const std::vector<std::string>& executables() const { return executables_; }
  [[nodiscard]] RankCall Locate(const Event& call) const;
  // The same in every run.
  [[nodiscard]] std::uint64_t HashOfSite(const Event& call) const;
  // Nothing if the bytes cannot be read.
  [[nodiscard]] std::optional<std::uint64_t> HashOfMemory(Rank rank, ByteRange bytes) const;

  // Called when a rank has kept the others waiting for long, with its latest call.
  std::function<void(const RankCall&)> on_silence;

 private:
  struct Stack {
    std::vector<RawFrame> frames;
    std::uint64_t hash = 0;
  };

  struct Line {
    Descriptor socket;
    Descriptor memory;
    std::string executable;
    std::deque<Message> inbox;
    std::map<SiteId, Stack> sites;
    Event latest;
    bool finalizing = false;
  };

  // Takes what has come, or comes in that time. False if nothing did.
  bool Pump(int milliseconds);
  void Accept();
  void Read(Rank rank);
  void NoteFarewell(Rank rank, Message farewell);

  std::filesystem::path folder_;
  Descriptor listener_;
  int job_end_ = -1;
  std::vector<std::optional<Line>> lines_;
  std::vector<std::string> executables_;
  std::optional<RankFailure> failure_;
  bool threaded_ = false;
  bool broken_ = false;
  bool job_ended_ = false;
};

}  // namespace rmacheck::steering
