// One line on standard error that says how far a long job is, if that is a terminal.
#pragma once

#include <string>
#include <thread>

#include "checker/deadline.h"

namespace rmacheck {

// The line is rewritten, and wiped at the end.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  ~Progress();

  void Show(const std::string& line);

 private:
  bool on_terminal_;
  bool shown_ = false;
  const Deadline clock_{0};
  double next_ = 0;
};

// For work that cannot tell how far it is: while this lives, the line counts its seconds.
class Ticker {
 public:
  explicit Ticker(std::string activity);

 private:
  std::jthread thread_;
};

}  // namespace rmacheck
