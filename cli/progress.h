// One line on standard error that says how far a long job is.
#pragma once

#include <string>

#include "checker/deadline.h"

namespace rmacheck {

// On a terminal the line is rewritten, and wiped at the end. A log gets one now and then.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  ~Progress();

  void Show(const std::string& line);

 private:
  bool on_terminal_;
  bool shown_ = false;
  Deadline next_;
};

}  // namespace rmacheck
