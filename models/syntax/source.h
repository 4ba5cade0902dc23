// A model's text, and errors that point into it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/trace.h"

namespace rmacheck::model {

// Its message has several lines: the cause, the source line, a caret and perhaps a suggestion.
class ModelError : public InputError {
 public:
  using InputError::InputError;
};

// A run of bytes in the text.
struct Position {
  std::size_t begin = 0;
  std::size_t end = 0;
};

class Source {
 public:
  // Throws InputError if `text` is not UTF-8 text.
  Source(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] int LineOf(Position at) const;
  // On one line, and shortened if it is long.
  [[nodiscard]] std::string Quote(Position at) const;

  [[noreturn]] void Fail(Position at, std::string_view cause, std::string_view help = {}) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

// "did you mean 'x'?" if one of `known` is close to `word`, and otherwise nothing.
std::string Suggestion(std::string_view word, std::span<const std::string> known);

// What `name` gives for each item, as candidates for a suggestion.
std::vector<std::string> NamesOf(const auto& items, const auto& name) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), name);
  return names;
}

}  // namespace rmacheck::model
