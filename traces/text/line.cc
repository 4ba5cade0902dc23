#include "traces/text/line.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>

#include "traces/suggestion.h"
#include "traces/text/vocabulary.h"
#include "traces/trace.h"

namespace rmacheck::text {
namespace {

constexpr std::size_t kLongestShown = 60;
constexpr std::size_t kMostListed = 24;
constexpr std::size_t kMostWords = 1 << 16;

// Safe for a terminal, whatever the input was.
std::string Show(std::string_view text) {
  const std::string word = Quote(text.substr(0, kLongestShown));
  const std::string_view more = text.size() > kLongestShown ? "..." : "";
  return word.starts_with('"') ? word + std::string(more) : fmt::format("'{}{}'", word, more);
}

// MPI_Win_fence is to suggest win_fence, and MPI_COMM_WORLD world.
std::string Simplify(std::string_view text) {
  std::string simple(text.substr(0, kLongestShown));
  for (char& c : simple) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (simple == "mpi_comm_world" || simple == "mpi_comm_self") return simple.substr(9);
  for (const std::string_view prefix : {"mpi_mode_", "mpi_lock_", "mpi_"}) {
    if (simple.starts_with(prefix)) return simple.substr(prefix.size());
  }
  return simple;
}

}  // namespace

void RequireUtf8(std::string_view text, const std::string& name, std::string_view what) {
  const bool marked = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
  const bool alternating = text.size() >= 4 && (text[0] == 0) != (text[1] == 0) &&
                           (text[0] == 0) == (text[2] == 0) && (text[1] == 0) == (text[3] == 0);
  if (marked || alternating) throw InputError(name + ": the file is in UTF-16; save it as UTF-8");
  if (const std::size_t zero = text.find('\0'); zero != text.npos)
    throw InputError(fmt::format("{}: this is not {}: byte {} is zero", name, what, zero));
}

void ForEachLine(std::string_view text, const std::function<void(std::string_view, bool)>& visit) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  while (!text.empty()) {
    const std::size_t length =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    visit(text.substr(0, length), length < text.size());
    text.remove_prefix(length);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
}

int ForEachNumberedLine(std::string_view text, const std::string& name,
                        const std::function<void(const Line&, bool)>& visit) {
  int number = 0;
  ForEachLine(text, [&](std::string_view characters, bool has_end) {
    if (number == INT_MAX) throw InputError(name + ": the file has 2^31 lines or more");
    visit(Line(name, ++number, characters), has_end);
  });
  return number;
}

void ForEachEntry(std::string_view text, const std::string& name, std::string_view mark,
                  const std::function<void(const Line&, const std::vector<Word>&)>& visit) {
  RequireUtf8(text, name, "text");
  ForEachNumberedLine(text, name, [&](const Line& line, bool) {
    const auto [prefix, words] = line.Split();
    if (!prefix.text.empty()) line.Fail(prefix.offset, "a line here must begin with a word");
    if (words.empty()) return;
    if (words[0].name.text != mark) return visit(line, words);
    if (words.size() != 2 || words[1].name.text != "1")
      line.Fail(words.back().name.offset, "this rmacheck reads version 1 of the format");
  });
}

std::vector<Piece> Piece::Split(char separator) const {
  std::vector<Piece> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back({text.substr(start, end - start), offset + start});
    start = end + 1;
  }
  return pieces;
}

// Text pasted from a web page has no-break spaces.
std::size_t Line::BlankLength(std::size_t at) const {
  if (at < text_.size() && (text_[at] == ' ' || text_[at] == '\t')) return 1;
  return text_.substr(at).starts_with("\xc2\xa0") ? 2 : 0;
}

std::size_t Line::SkipBlanks(std::size_t at) const {
  while (const std::size_t length = BlankLength(at)) at += length;
  return at;
}

Line::Words Line::Split() const {
  std::size_t at = SkipBlanks(0);
  Words result{ReadPrefix(at)};
  while ((at = SkipBlanks(at)) < text_.size() && text_[at] != '#') {
    if (text_[at] == '=') Fail(at, "write key=value with no space around the '='");
    if (result.words.size() == kMostWords)
      Fail(at, "the line has more than the limit of 65,536 words");
    Word& word = result.words.emplace_back(Word{ReadPiece(at, true)});
    word.has_value = at < text_.size() && text_[at] == '=';
    if (word.has_value) word.value = ReadPiece(++at, false);
  }
  return result;
}

Piece Line::ReadPrefix(std::size_t& at) const {
  Piece prefix{.offset = at};
  if (at == text_.size() || std::string_view("0123456789*-").find(text_[at]) == text_.npos) {
    return prefix;
  }
  while (at < text_.size() && text_[at] != ':') {
    const char c = text_[at];
    prefix.text += c;
    const std::size_t next = SkipBlanks(++at);
    // A blank may surround punctuation, but "1 2" is not rank 12.
    const bool two_words = next > at && next < text_.size() && c != ',' && c != '.' &&
                           std::string_view(",.:").find(text_[next]) == text_.npos;
    if (two_words) break;
    at = next;
  }
  if (at == text_.size() || text_[at] != ':') Fail(at, "expected ':' after the rank");
  ++at;
  return prefix;
}

Piece Line::ReadPiece(std::size_t& at, bool stop_at_equals) const {
  Piece piece{.offset = at};
  while (at < text_.size() && BlankLength(at) == 0 && !(stop_at_equals && text_[at] == '=')) {
    if (text_[at] == '"') {
      ReadQuoted(at, piece.text);
    } else if (text_.substr(at).starts_with("\xe2\x80\x9c")) {
      Fail(at, "this is a curly quotation mark; use a straight one, \"");
    } else {
      piece.text += text_[at++];
    }
  }
  return piece;
}

void Line::ReadQuoted(std::size_t& at, std::string& text) const {
  const std::size_t opening = at++;
  for (; at < text_.size() && text_[at] != '"'; ++at) {
    if (text_[at] != '\\') {
      text += text_[at];
      continue;
    }
    const std::string_view escape = text_.substr(at + 1, 3);
    const std::size_t simple =
        escape.empty() ? escape.npos : std::string_view("\\\"nrt").find(escape[0]);
    unsigned char byte = 0;
    if (simple != escape.npos) {
      text += "\\\"\n\r\t"[simple];
      at += 1;
    } else if (escape.size() == 3 && escape[0] == 'x' &&
               std::from_chars(&escape[1], escape.data() + 3, byte, 16).ptr == escape.data() + 3) {
      text += static_cast<char>(byte);
      at += 3;
    } else {
      Fail(at, R"(unknown escape; there are \\, \", \n, \r, \t and \xHH)");
    }
  }
  if (at++ == text_.size()) Fail(opening, "this quotation mark is never closed");
}

void Line::Fail(std::size_t offset, std::string_view cause) const {
  const auto begins_character = [](char c) { return (c & 0xc0) != 0x80; };
  const auto column = 1 + std::ranges::count_if(text_.substr(0, offset), begins_character);
  throw InputError(fmt::format("{}:{}:{}: {}", file_, number_, column, cause));
}

void Line::FailUnknown(const Piece& piece, std::string_view what,
                       std::span<const std::string> known) const {
  const std::string* closest = FindClosest(piece.text, known, Simplify);
  std::string cause = fmt::format("{} is not {}", Show(piece.text), what);
  if (closest != nullptr) {
    cause += fmt::format("; did you mean {}?", Show(*closest));
  } else if (!known.empty() && known.size() <= kMostListed) {
    cause += fmt::format("; expected one of: {}", fmt::join(known, ", "));
  }
  Fail(piece.offset, cause);
}

std::int64_t Line::Bits(const Piece& piece) const {
  std::string_view digits = piece.text;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (hexadecimal) digits.remove_prefix(2);

  std::uint64_t magnitude = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, magnitude, hexadecimal ? 16 : 10);
  if (stop != end || error == std::errc::invalid_argument) {
    Fail(piece.offset, Show(piece.text) + " is not a whole number, in decimal or after 0x");
  }
  if (error != std::errc() || (negative && magnitude > std::uint64_t{1} << 63)) {
    Fail(piece.offset, Show(piece.text) + " does not fit in 64 bits");
  }
  return static_cast<std::int64_t>(negative ? -magnitude : magnitude);
}

std::int64_t Line::Integer(const Piece& piece) const {
  const std::int64_t value = Bits(piece);
  if (value < 0 && !piece.text.starts_with('-')) {
    Fail(piece.offset, Show(piece.text) + " is too large");
  }
  return value;
}

std::int64_t Line::Integer(const Piece& piece, std::string_view what, std::int64_t lowest,
                           std::int64_t highest) const {
  const std::int64_t value = Integer(piece);
  if (value < lowest || value > highest) {
    Fail(piece.offset,
         fmt::format("{} must be from {} to {}, not {}", what, lowest, highest, value));
  }
  return value;
}

RankRange Line::Range(const Piece& piece, std::int64_t ranks) const {
  const std::size_t dots = piece.text.find("..");
  const std::int64_t first =
      Integer({piece.text.substr(0, dots), piece.offset}, "a rank", 0, ranks - 1);
  if (dots == std::string::npos) return {first, first};
  const Piece last{piece.text.substr(dots + 2), piece.offset + dots + 2};
  return {first, Integer(last, "the last rank of this range", first, ranks - 1)};
}

std::vector<RankRange> Line::Ranks(const Piece& piece, std::int64_t ranks) const {
  if (ranks == 0) Fail(piece.offset, "this trace has no ranks");
  if (piece.text == "*") return {{0, ranks - 1}};
  std::vector<RankRange> ranges;
  for (const Piece& item : piece.Split(',')) ranges.push_back(Range(item, ranks));

  std::vector<RankRange> sorted = ranges;
  std::ranges::sort(sorted, {}, &RankRange::first);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i].first > sorted[i - 1].last) continue;
    Fail(piece.offset, fmt::format("rank {} is named twice", sorted[i].first));
  }
  return ranges;
}

}  // namespace rmacheck::text
