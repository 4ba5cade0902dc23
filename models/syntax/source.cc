#include "models/syntax/source.h"

#include <fmt/core.h>

#include <cctype>

namespace rmacheck::model {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t kLongestQuote = 80;
constexpr std::size_t kWidestContext = 120;

bool ContinuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }

std::size_t Width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, ContinuesCharacter);
}

// Counts a swap of neighbours as one edit, and a change of case as none.
std::size_t Distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = table[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      best = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                       table[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        best = std::min(best, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace

Source::Source(std::string name, std::string text) : name_(std::move(name)), line_starts_{0} {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(name_ + ": the file is in UTF-16; save it as UTF-8");
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throw InputError(fmt::format("{}: this is not a model in UTF-8: byte {} is zero", name_, zero));
  }
  for (std::size_t at = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
       at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text_ += text[at] == '\r' ? '\n' : text[at];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
  }
}

int Source::LineOf(Position at) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, at.begin) - line_starts_.begin());
}

std::string Source::Quote(Position at) const {
  std::string quote;
  for (const char byte : text().substr(at.begin, at.end - at.begin)) {
    if (quote.size() >= kLongestQuote && !ContinuesCharacter(byte)) return quote + "...";
    const bool blank = byte == ' ' || byte == '\n' || byte == '\t';
    if (!blank || !quote.ends_with(' ')) quote += blank ? ' ' : byte;
  }
  return quote;
}

void Source::Fail(Position at, std::string_view cause, std::string_view help) const {
  const int line = LineOf(at);
  const std::size_t start = line_starts_[line - 1];
  const std::size_t column = Width(text().substr(start, at.begin - start)) + 1;
  std::size_t first = at.begin - std::min(at.begin - start, kWidestContext);
  std::size_t last = std::min({text_.find('\n', start), text_.size(), at.begin + kWidestContext});
  while (first < at.begin && ContinuesCharacter(text_[first])) ++first;
  while (last > at.begin && ContinuesCharacter(text_[last])) --last;
  std::string shown = text_.substr(first, last - first);
  std::ranges::replace(shown, '\t', ' ');
  const std::size_t carets = Width(text().substr(at.begin, std::min(at.end, last) - at.begin));
  std::string message =
      fmt::format("{}:{}:{}: error: {}\n{:>5} | {}\n      | {}{}", name_, line, column, cause, line,
                  shown, std::string(Width(text().substr(first, at.begin - first)), ' '),
                  std::string(std::max<std::size_t>(carets, 1), '^'));
  if (!help.empty()) message += fmt::format("\n      = help: {}", help);
  throw ModelError(message);
}

std::string Suggestion(std::string_view word, std::span<const std::string> known) {
  if (word.size() > kLongestQuote) return {};
  std::size_t least = (word.size() + 1) / 3 + 1;
  std::string suggestion;
  for (const std::string& candidate : known) {
    if (candidate == word || candidate.size() > 2 * kLongestQuote) continue;
    if (const std::size_t distance = Distance(word, candidate); distance < least) {
      least = distance;
      suggestion = fmt::format("did you mean '{}'?", candidate);
    }
  }
  return suggestion;
}

}  // namespace rmacheck::model
