#include "traces/text/format_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "traces/text/text.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

using namespace text;

// Shorter runs of consecutive ranks read better as a list.
constexpr std::size_t kShortestRange = 4;

class CallFormatter {
 public:
  CallFormatter(const Event& event, Rank ranks, std::string& out)
      : event_(event), ranks_(ranks), syntax_(SyntaxOf(event.op, event.form)), out_(out) {}

  void Format() {
    out_ += syntax_.name;
    for (const Key& key : syntax_.schema.keys()) {
      if (!GoesWithoutSaying(key)) FormatKey(key);
    }
    for (const auto& [name, bit] : kFlagWords) {
      if (event_.Has(bit & syntax_.schema.flags())) out_.append(" ").append(name);
    }
  }

 private:
  [[nodiscard]] bool HasSide(Side side) const {
    return std::ranges::any_of(syntax_.schema.keys(), [&](const Key& key) {
      return key.side == side && event_.*key.field != 0;
    });
  }

  [[nodiscard]] bool GoesWithoutSaying(const Key& key) const {
    if (key.presence != 0) return !event_.Has(key.presence);
    if (key.side != Side::kNone && !HasSide(key.side)) return true;
    if (key.fallback == Default::kCopy) return event_.*key.field == event_.*key.original;
    if (key.fallback != Default::kConstant) return false;
    if (key.field != nullptr) return event_.*key.field == key.constant;
    if (key.list != nullptr) return (event_.more().*key.list).empty();
    if (key.parts != nullptr) return (event_.more().*key.parts).empty();
    if (key.bytes != nullptr) return (event_.more().*key.bytes).empty();
    return key.syntax == Syntax::kText && event_.more().*key.text == key.constant_text;
  }

  void FormatKey(const Key& key) {
    if (key.syntax == Syntax::kHints) {
      for (const auto& [name, value] : event_.more().hints) {
        out_ += fmt::format(" {}{}={}", kHintPrefix, Quote(name), Quote(value));
      }
      return;
    }
    out_.append(" ").append(key.name).append("=");
    if (key.field != nullptr) {
      FormatScalar(key.syntax, event_.*key.field, key.handle_kind);
    } else if (key.list != nullptr) {
      FormatList(key, event_.more().*key.list);
    } else if (key.parts != nullptr) {
      FormatParts(event_.more().*key.parts);
    } else if (key.bytes != nullptr) {
      for (const unsigned char byte : event_.more().*key.bytes) {
        out_.append({"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]});
      }
    } else {
      out_ += Quote(event_.more().*key.text);
    }
  }

  [[nodiscard]] std::size_t RunOfRanks(std::span<const std::int64_t> values) const {
    std::size_t run = 0;
    while (run < values.size() && values[run] >= 0 && values[run] < ranks_ &&
           values[run] - values[0] == static_cast<std::int64_t>(run)) {
      ++run;
    }
    return run;
  }

  void FormatList(const Key& key, std::span<const std::int64_t> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i > 0) out_ += ',';
      FormatScalar(key.syntax, values[i], key.handle_kind);
      const std::size_t run = key.syntax == Syntax::kRank ? RunOfRanks(values.subspan(i)) : 0;
      if (run < kShortestRange) continue;
      i += run - 1;
      out_ += fmt::format("..{}", values[i]);
    }
  }

  void FormatParts(std::span<const Part> parts) {
    for (const Part& part : parts) {
      if (&part != parts.data()) out_ += ',';
      FormatNamed(kRankWords, part.peer);
      out_ += fmt::format(":{:#x}:{}:", static_cast<std::uint64_t>(part.address), part.count);
      FormatHandle(part.type, "type");
    }
  }

  void FormatScalar(Syntax syntax, std::int64_t value, std::string_view handle_kind) {
    switch (syntax) {
      case Syntax::kAddress:
      case Syntax::kHash:
        fmt::format_to(std::back_inserter(out_), "{:#x}", static_cast<std::uint64_t>(value));
        return;
      case Syntax::kRank:
        return FormatNamed(kRankWords, value);
      case Syntax::kTag:
        return FormatNamed(kTagWords, value);
      case Syntax::kViolation:
        return FormatNamed(kViolationWords, value);
      case Syntax::kReduction:
        out_ += kReductionWords[value];
        return;
      case Syntax::kHandle:
      case Syntax::kNewHandle:
        return FormatHandle(value, handle_kind);
      case Syntax::kInteger:
      case Syntax::kData:
      case Syntax::kText:
      case Syntax::kHints:
      case Syntax::kParts:
      case Syntax::kBytes:
        return FormatNamed({}, value);
    }
  }

  void FormatNamed(std::span<const NamedNumber> words, std::int64_t value) {
    const auto word = std::ranges::find(words, value, &NamedNumber::number);
    if (word != words.end()) {
      out_ += word->name;
    } else {
      out_ += fmt::format_int(value).c_str();
    }
  }

  void FormatHandle(Handle handle, std::string_view kind) {
    if (IsBasicType(handle)) {
      out_ += BasicTypeOf(handle).name;
    } else if (std::ranges::count(kHandleWords, handle, &NamedNumber::number) > 0) {
      FormatNamed(kHandleWords, handle);
    } else {
      out_ += kind;
      FormatNamed({}, static_cast<std::int64_t>(handle - kHandleNumberBase));
    }
  }

  const Event& event_;
  Rank ranks_;
  const CallSyntax& syntax_;
  std::string& out_;
};

}  // namespace

void text::AppendCall(const Event& event, Rank ranks, std::string& out) {
  CallFormatter(event, ranks, out).Format();
}

std::string FormatCall(const Event& event) {
  std::string out;
  AppendCall(event, kMaxRanks, out);
  return out;
}

}  // namespace rmacheck
