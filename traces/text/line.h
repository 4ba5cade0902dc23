// One line of a text trace: its words, its numbers, and errors that point into it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rmacheck::text {

// Text without its quotes, and the byte of the line where it began.
struct Piece {
  std::string text;
  std::size_t offset = 0;

  // Nothing if the text is empty.
  [[nodiscard]] std::vector<Piece> Split(char separator) const;
};

// `name`, or `name=value`.
struct Word {
  Piece name;
  Piece value;
  bool has_value = false;
};

struct RankRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// Every method throws InputError, which names the file, the line and the column.
class Line {
 public:
  Line(const std::string& file, int number, std::string_view text)
      : file_(file), number_(number), text_(text) {}

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] int number() const { return number_; }

  // The ranks before the colon, without blanks, and the words after it. A line that is not an
  // event has no such prefix.
  struct Words {
    Piece prefix;
    std::vector<Word> words;
  };
  [[nodiscard]] Words Split() const;

  [[noreturn]] void Fail(std::size_t offset, std::string_view cause) const;
  // Says that `piece` is not `what`, and suggests the closest of `known` if one is close.
  [[noreturn]] void FailUnknown(const Piece& piece, std::string_view what,
                                std::span<const std::string> known) const;

  // Decimal or 0x.
  [[nodiscard]] std::int64_t Integer(const Piece& piece) const;
  // Likewise, but up to 2^64 - 1.
  [[nodiscard]] std::int64_t Bits(const Piece& piece) const;
  [[nodiscard]] std::int64_t Integer(const Piece& piece, std::string_view what, std::int64_t lowest,
                                     std::int64_t highest) const;
  // `*`, or a list of ranks and of ranges such as 0..3, none of which overlap.
  [[nodiscard]] std::vector<RankRange> Ranks(const Piece& piece, std::int64_t ranks) const;
  [[nodiscard]] RankRange Range(const Piece& piece, std::int64_t ranks) const;

 private:
  [[nodiscard]] std::size_t BlankLength(std::size_t at) const;
  [[nodiscard]] std::size_t SkipBlanks(std::size_t at) const;
  Piece ReadPrefix(std::size_t& at) const;
  Piece ReadPiece(std::size_t& at, bool stop_at_equals) const;
  void ReadQuoted(std::size_t& at, std::string& text) const;

  const std::string& file_;
  int number_;
  std::string_view text_;
};

// Throws InputError unless `text` can be `what`, such as "a text trace".
void RequireUtf8(std::string_view text, const std::string& name, std::string_view what);

// Calls visit(line, whether it has an end), whichever system has saved the text.
void ForEachLine(std::string_view text, const std::function<void(std::string_view, bool)>& visit);

// The same, with the lines of the file `name`. Returns their number. Throws InputError.
int ForEachNumberedLine(std::string_view text, const std::string& name,
                        const std::function<void(const Line&, bool)>& visit);

// For a list with one entry a line, and perhaps the line "MARK 1". Throws InputError.
void ForEachEntry(std::string_view text, const std::string& name, std::string_view mark,
                  const std::function<void(const Line&, const std::vector<Word>&)>& visit);

}  // namespace rmacheck::text
