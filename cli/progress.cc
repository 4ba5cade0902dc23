#include "cli/progress.h"

#include <unistd.h>

#include <iostream>

namespace rmacheck {
namespace {

constexpr double kSecondsBetweenLines = 10;
constexpr const char* kWipe = "\r\033[K";

}  // namespace

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0), next_(kSecondsBetweenLines) {}

Progress::~Progress() {
  if (shown_) std::cerr << kWipe;
}

void Progress::Show(const std::string& line) {
  if (on_terminal_) {
    std::cerr << kWipe << line;
    shown_ = true;
  } else if (next_.Passed()) {
    std::cerr << line << '\n';
    next_ = Deadline(kSecondsBetweenLines);
  }
}

}  // namespace rmacheck
