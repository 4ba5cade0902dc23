// The channel to the ranks of a launched job: a socket in a folder that only this user can enter.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>

#include "checker/systems/program/channel.h"
#include "launch/descriptor.h"

namespace rmacheck::steering {

class SocketChannel final : public Channel {
 public:
  // Throws InputError.
  SocketChannel();
  SocketChannel(const SocketChannel&) = delete;
  ~SocketChannel() override;

  [[nodiscard]] std::string path() const { return folder_ / "socket"; }

  // Waits for every rank. The file `job_end` becomes readable when the job has ended. Throws
  // Disconnected.
  void Gather(int job_end);
  Message Next(Rank rank) override;
  void Tell(Rank rank, const Message& message) override;

  // Listens for last words until the job ends, which it returns, or the time is over.
  bool Linger(double seconds);
  // Ranks that wait for orders exit.
  void HangUp();

  [[nodiscard]] Rank ranks() const override { return static_cast<Rank>(lines_.size()); }
  [[nodiscard]] bool threaded() const { return threaded_; }
  [[nodiscard]] bool debugged() const;

  [[nodiscard]] const std::vector<std::string>& executables() const { return executables_; }
  [[nodiscard]] RankCall Locate(const Event& call) const override;
  [[nodiscard]] std::uint64_t HashOfSite(const Event& call) const override;
  std::uint64_t HashOfMemory(Rank rank, ByteRange bytes) override;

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

  bool threaded_ = false;
  bool in_one_process_ = false;
  bool broken_ = false;
  bool job_ended_ = false;
};

}  // namespace rmacheck::steering
