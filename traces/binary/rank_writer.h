// Appends one rank's events to a trace folder. What was written survives the death of the process.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "traces/event.h"

namespace rmacheck {

struct RankHeader {
  Rank rank = 0;
  Rank ranks = 0;
  std::string host;
  std::string library;
  std::vector<std::pair<std::string, std::string>> environment;
  bool has_data = false;  // its chunks are then compressed
  bool deep = false;
  bool instrumented = false;
  std::string program;  // and its arguments; rank 0 alone has it
};

struct RawFrame {
  std::string module;        // the path of the executable or shared library
  std::uint64_t offset = 0;  // the return address, less the module's load bias

  auto operator<=>(const RawFrame&) const = default;
};

bool CanMapFilesIn(const std::string& folder);

// Takes a rank's events in place of a file. The methods are as RankWriter's.
class EventSink {
 public:
  virtual std::uint64_t Call(const Event& event) = 0;
  virtual void Returned(const Event* event) = 0;
  virtual void Amend(std::uint64_t index, const Event& event) = 0;

 protected:
  ~EventSink() = default;
};

// Not thread-safe. It never throws or raises a signal: after a failure to write it drops the rest,
// and the trace reads as cut.
class RankWriter {
 public:
  // Null, with the cause in `error`, if the rank's file exists already or cannot be created.
  static std::unique_ptr<RankWriter> Create(const std::string& folder, const RankHeader& header,
                                            std::string& error);
  // It is given no sites and no threads.
  explicit RankWriter(EventSink& sink);
  ~RankWriter();

  // The id for Event::site. Frames are innermost first.
  SiteId DefineSite(std::span<const RawFrame> frames);

  // Adds a thread, and returns the number by which an Op::kThread event switches to it. The main
  // one has number 0.
  std::int32_t DefineThread();

  // Writes a call before it is made, and returns its index. Until Returned or the next Call, it
  // reads as flag::kUnfinished. `amended_later` promises an Amend, which readers look ahead for.
  std::uint64_t Call(const Event& event, bool amended_later = false);
  // A quicker Call, for one that differs from the latest at most in `entered`, `offset`, `address`
  // and `peer`.
  std::uint64_t CallAgain(const Event& event);
  // The latest call came back, with nothing to add.
  void Returned();
  // The latest call came back. `event` is that call, with its results filled in.
  void Returned(const Event& event);
  // Replaces an earlier call that was written with `amended_later`. At most once for each call.
  void Amend(std::uint64_t index, const Event& event);

  // The size of the rank's file so far.
  [[nodiscard]] std::uint64_t stored_bytes() const;

  // The file system refuses to map files, so only what was saved survives the process.
  [[nodiscard]] bool needs_saving() const;
  // Does nothing unless that is so. It is `complete` if another Save will come before more events
  // do; otherwise a trace that ends here reads as cut. Safe in a signal handler.
  void Save(bool complete);

  // Marks the rank's trace as whole. Whatever is written afterwards is dropped.
  void Close();

 private:
  class Impl;
  explicit RankWriter(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
  EventSink* sink_ = nullptr;  // in its place
};

}  // namespace rmacheck
