// Commands that a user can paste into a shell.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

namespace rmacheck {

inline std::string QuotedForShell(const std::vector<std::string>& words) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("/._-+@:,=%").find(letter) != std::string_view::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    const char* quote = !word.empty() && std::ranges::all_of(word, plain) ? "" : "'";
    line.append(line.empty() ? "" : " ").append(quote);
    for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += quote;
  }
  return line;
}

}  // namespace rmacheck
