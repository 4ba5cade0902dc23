// The Symbolizer of a site without elfutils: it asks addr2line, which comes with every compiler.
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "traces/symbols/symbolizer.h"

namespace rmacheck {

class Symbolizer::Module {
 public:
  explicit Module(const std::string& path) : is_shared_(BaseName(path).find(".so") != path.npos) {
    std::error_code ignored;
    int ends[2];
    if (!std::filesystem::is_regular_file(path, ignored) || BaseName(path) == "libc.so.6" ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      return;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // Without that variable, it asks no server for debug information.
    const char* const words[] = {"env",        "-u",   "DEBUGINFOD_URLS", "addr2line", "-afiCe",
                                 path.c_str(), nullptr};
    if (posix_spawnp(&child_, words[0], &actions, nullptr, const_cast<char**>(words), environ) != 0)
      child_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel_ = fdopen(ends[0], "r");
  }
  Module(const Module&) = delete;
  ~Module() {
    if (channel_ != nullptr) std::fclose(channel_);
    if (child_ != 0) waitpid(child_, nullptr, 0);
  }

  // An answer is its address and two lines for each frame, so a second question marks its end.
  std::vector<Frame> FramesAt(std::uint64_t address) {
    std::vector<Frame> frames;
    std::ostringstream question;
    question << std::hex << address << "\n0\n";
    const std::string text = question.str();
    if (channel_ != nullptr && send(fileno(channel_), text.data(), text.size(), MSG_NOSIGNAL) > 0) {
      while (!ReadLine().value_or("0x").starts_with("0x")) continue;  // the last mark's frames
      for (auto line = ReadLine(); line && !line->starts_with("0x"); line = ReadLine())
        frames.push_back(ToFrame(*line, ReadLine().value_or("")));
    }
    if (frames.empty()) frames.emplace_back();
    return frames;
  }

 private:
  std::optional<std::string> ReadLine() {
    std::string line;
    for (int letter; (letter = std::fgetc(channel_)) != '\n'; line += static_cast<char>(letter)) {
      if (letter == EOF) return std::nullopt;
    }
    return line;
  }

  // `place` is "FILE:LINE", perhaps with a remark after it, and "??" stands for the unknown.
  [[nodiscard]] Frame ToFrame(const std::string& function, const std::string& place) const {
    const std::size_t colon = place.rfind(':');
    Frame frame{.line = colon != place.npos ? std::atoi(place.c_str() + colon + 1) : 0};
    if (frame.line > 0)
      frame.file = std::filesystem::path(place.substr(0, colon)).lexically_normal();
    // In a stripped library the nearest symbol may belong to another function.
    if (function != "??" && (frame.line > 0 || !is_shared_)) frame.function = function;
    return frame;
  }

  bool is_shared_;
  pid_t child_ = 0;
  std::FILE* channel_ = nullptr;
};

Symbolizer::Lookup Symbolizer::Open(const std::string& module) {
  return std::bind_front(&Module::FramesAt, std::make_shared<Module>(module));
}

}  // namespace rmacheck
