#include "models/syntax/lexer.h"

#include <bit>
#include <charconv>

namespace rmacheck::model {
namespace {

using Kind = Token::Kind;

// Longest first.
constexpr std::string_view kSymbols[] = {
    "..=", "<<=", ">>=", "..", "<-", "->", "==", "!=", "<=", ">=", "&&", "||",
    "<<",  ">>",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+",  "-",
    "*",   "/",   "%",   "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",  "(",
    ")",   "[",   "]",   "{",  "}",  ",",  ":",  ".",  "@",  "?"};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

constexpr std::size_t kMostTokens = 1 << 21;

class Lexer {
 public:
  Lexer(const Source& source, Position part)
      : source_(source), text_(source.text().substr(0, part.end)), at_(part.begin) {}

  std::vector<Token> Run() && {
    while (SkipBlanks()) {
      Token token{.at = {at_, at_}};
      Read(token);
      token.at.end = at_;
      if (tokens_.size() == kMostTokens)
        source_.Fail(token.at, "the model has more than the limit of 2^21 words and signs");
      if (token.kind != Kind::kLineEnd || brackets_ <= 0 || token.text == ";") {
        tokens_.push_back(std::move(token));
      }
    }
    const std::size_t end = tokens_.empty() ? at_ : tokens_.back().at.end;
    const bool after_break = !tokens_.empty() && tokens_.back().text == "\n";
    tokens_.push_back({.at = {after_break ? end - 1 : end, end}});
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] char Peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool Sees(std::string_view text) const {
    return text_.substr(at_).starts_with(text);
  }

  // False at the end.
  bool SkipBlanks() {
    while (at_ < text_.size()) {
      if (Peek() == ' ' || Peek() == '\t' || Peek() == '\f') {
        ++at_;
      } else if (Sees("\xc2\xa0")) {
        at_ += 2;
      } else if (Peek() == '#' || Sees("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (Sees("/*")) {
        const std::size_t end = text_.find("*/", at_ + 2);
        if (end == std::string_view::npos) source_.Fail({at_, at_ + 2}, "this comment never ends");
        at_ = end + 2;
      } else {
        return true;
      }
    }
    return false;
  }

  void Read(Token& token) {
    if (Peek() == '\n' || Peek() == ';') {
      token.kind = Kind::kLineEnd;
      token.text = text_[at_++];
    } else if (IsLetter(Peek())) {
      token.kind = Kind::kWord;
      while (IsLetter(Peek()) || IsDigit(Peek())) token.text += text_[at_++];
    } else if (IsDigit(Peek())) {
      ReadNumber(token);
    } else if (Peek() == '"' || Peek() == '\'') {
      ReadQuoted(token);
    } else {
      ReadSymbol(token);
    }
  }

  void ReadNumber(Token& token) {
    const bool hex = Sees("0x") || Sees("0X");
    if (hex) at_ += 2;
    std::string digits;
    const auto goes_on = [&] {
      const bool exponent_sign =
          (Peek() == '-' || Peek() == '+') && (digits.ends_with('e') || digits.ends_with('E'));
      return IsLetter(Peek()) || IsDigit(Peek()) ||
             (!hex && (Peek() == '.' || exponent_sign) && IsDigit(Peek(1)));
    };
    for (; goes_on(); ++at_) {
      if (Peek() != '_') digits += Peek();
    }
    const char* const end = digits.data() + digits.size();
    std::from_chars_result result{};
    if (!hex && digits.find_first_of(".eE") != std::string::npos) {
      double real = 0;
      result = std::from_chars(digits.data(), end, real);
      token.kind = Kind::kReal;
      token.number = std::bit_cast<std::int64_t>(real);
    } else {
      std::uint64_t bits = 0;
      result = std::from_chars(digits.data(), end, bits, hex ? 16 : 10);
      token.kind = Kind::kInteger;
      token.number = static_cast<std::int64_t>(bits);
      if (!hex && token.number < 0) result.ec = std::errc::result_out_of_range;
    }
    const Position at{token.at.begin, at_};
    if (result.ec == std::errc::result_out_of_range) {
      source_.Fail(at, "this number does not fit in 64 bits");
    }
    if (result.ec != std::errc() || result.ptr != end) source_.Fail(at, "this is not a number");
  }

  char ReadEscape() {
    constexpr std::string_view kLetters = "nt0\\\"'";
    constexpr std::string_view kMeanings("\n\t\0\\\"'", kLetters.size());
    if (const std::size_t known = kLetters.find(Peek(1)); known != std::string_view::npos) {
      at_ += 2;
      return kMeanings[known];
    }
    unsigned char byte = 0;
    const char* const digits = text_.data() + at_ + 2;
    if (Peek(1) != 'x' || Peek(3) == '\0' ||
        std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
      source_.Fail({at_, at_ + 1}, "unknown escape",
                   R"(there are \n, \t, \0, \\, \", \' and \xHH)");
    }
    at_ += 4;
    return static_cast<char>(byte);
  }

  void ReadQuoted(Token& token) {
    const char quote = text_[at_++];
    while (Peek() != quote) {
      if (Peek() == '\n' || Peek() == '\0') {
        source_.Fail({token.at.begin, at_}, "the closing quotation mark is missing");
      }
      token.text += Peek() == '\\' ? ReadEscape() : text_[at_++];
    }
    ++at_;
    token.kind = Kind::kString;
    if (quote == '"') return;
    if (token.text.size() != 1) {
      source_.Fail({token.at.begin, at_}, "single quotes hold one byte",
                   "put text in double quotes");
    }
    token.kind = Kind::kInteger;
    token.number = static_cast<unsigned char>(token.text[0]);
  }

  void ReadSymbol(Token& token) {
    for (const std::string_view symbol : kSymbols) {
      if (!Sees(symbol)) continue;
      token.kind = Kind::kSymbol;
      token.text = symbol;
      at_ += symbol.size();
      if (symbol == "(" || symbol == "[") ++brackets_;
      if (symbol == ")" || symbol == "]") --brackets_;
      return;
    }
    const bool curly = Sees("\xe2\x80\x9c") || Sees("\xe2\x80\x9d");
    source_.Fail({at_, at_ + 1}, "this character has no meaning here",
                 curly ? "use a straight quotation mark, \"" : "names and symbols are in ASCII");
  }

  const Source& source_;
  std::string_view text_;
  std::size_t at_;
  int brackets_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(const Source& source, Position part) {
  return Lexer(source, part).Run();
}

}  // namespace rmacheck::model
