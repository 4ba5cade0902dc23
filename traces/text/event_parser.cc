#include "traces/text/event_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "traces/text/arguments.h"
#include "traces/text/vocabulary.h"

namespace rmacheck::text {
namespace {

// A buffer without an address gets a region of 256 GiB to itself, far above any real memory.
constexpr int kRegionBits = 38;
constexpr std::int64_t kFirstFreshRegion = std::int64_t{1} << (60 - kRegionBits);
constexpr std::int64_t kRegionLimit = std::int64_t{7} << (60 - kRegionBits);

}  // namespace

// Makes one rank's event from a line.
class EventParser::Builder {
 public:
  Builder(EventParser& parser, const Line& line, const Arguments& arguments, Rank rank)
      : parser_(parser),
        line_(line),
        arguments_(arguments),
        keys_(arguments.syntax->schema.keys()),
        event_{.op = arguments.call.op,
               .form = arguments.call.form,
               .rank = rank,
               .flags = arguments.flags | arguments.syntax->schema.implied_flags()},
        details_{.hints = arguments.hints} {}

  Event Build() && {
    // New names come last, so that `type_dup new=t old=t` copies the earlier t.
    for (const bool creating : {false, true}) {
      for (const Key& key : keys_) {
        if ((key.syntax == Syntax::kNewHandle) != creating) continue;
        if (const Piece* const value = Given(key)) {
          Set(key, *value);
        } else if (IsExpected(key)) {
          SetDefault(key);
        }
      }
    }
    if (arguments_.entered) event_.entered = line_.Integer(*arguments_.entered);
    if (arguments_.returned) event_.returned = line_.Integer(*arguments_.returned);
    FillImpliedFields(event_);
    if (!parser_.header_.verbatim()) MatchRecordedForm();
    if (details_ != Details{})
      event_.details = std::make_shared<const Details>(std::move(details_));
    return std::move(event_);
  }

 private:
  [[nodiscard]] const Piece* Given(const Key& key) const {
    return arguments_.values[&key - keys_.data()];
  }

  // False for a key of a group that the line leaves out as a whole.
  [[nodiscard]] bool IsExpected(const Key& key) const {
    if (key.presence == 0 && key.side == Side::kNone) return true;
    return std::ranges::any_of(keys_, [&](const Key& other) {
      return other.presence == key.presence && other.side == key.side && Given(other) != nullptr;
    });
  }

  // A real program may pass any rank, in a call that fails or never returns.
  [[nodiscard]] bool ChecksRanks() const {
    return !parser_.header_.verbatim() && !event_.Has(flag::kFailed | flag::kUnfinished);
  }

  // MPI_NO_OP ignores the origin buffer.
  [[nodiscard]] bool IgnoresOrigin() const {
    return event_.op == Op::kGetAccumulate &&
           event_.reduction == static_cast<std::int64_t>(Reduction::kNoOp);
  }

  [[noreturn]] void FailMissing(const Key& key) const {
    line_.Fail(arguments_.offset, fmt::format("{} needs {}=", arguments_.syntax->name, key.name));
  }

  void SetDefault(const Key& key) {
    switch (key.fallback) {
      case Default::kRequired:
        if (key.syntax == Syntax::kNewHandle && event_.Has(flag::kFailed | flag::kUnfinished))
          return;
        FailMissing(key);
      case Default::kConstant:
        if (key.field != nullptr) event_.*key.field = key.constant;
        if (key.syntax == Syntax::kText) details_.*key.text = key.constant_text;
        return;
      case Default::kCopy:
        event_.*key.field = event_.*key.original;
        if (key.presence == flag::kHasMatch && event_.*key.field == kAny) FailMissing(key);
        return;
      case Default::kFreshAddress:
        if (key.field == &Event::address && IgnoresOrigin()) return;
        parser_.unplaced_buffers_.emplace_back(parser_.events_.size(), key.field);
        return;
    }
  }

  void Set(const Key& key, const Piece& value) {
    event_.flags |= key.presence;
    if (key.syntax == Syntax::kText) {
      details_.*key.text = value.text;
    } else if (key.bytes != nullptr) {
      details_.*key.bytes = Hexadecimal(value);
    } else if (key.field != nullptr) {
      event_.*key.field = Scalar(key.syntax, value);
    } else {
      for (const Piece& item : value.Split(',')) AddItem(key, item);
    }
  }

  [[nodiscard]] std::string Hexadecimal(const Piece& value) const {
    std::string bytes((value.text.size() + 1) / 2, '\0');
    for (std::size_t at = 0; at < value.text.size(); at += 2) {
      const char* digits = &value.text[at];
      unsigned char byte = 0;
      if (at + 1 == value.text.size() ||
          std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        line_.Fail(value.offset + at, "expected two hexadecimal digits for each byte, as in 0aff");
      }
      bytes[at / 2] = static_cast<char>(byte);
    }
    return bytes;
  }

  void AddItem(const Key& key, const Piece& item) {
    if (key.syntax == Syntax::kParts) {
      const std::vector<Piece> fields = item.Split(':');
      if (fields.size() != 4) line_.Fail(item.offset, "expected: PEER:ADDRESS:COUNT:TYPE");
      (details_.*key.parts)
          .push_back({Scalar(Syntax::kRank, fields[0]), Scalar(Syntax::kAddress, fields[1]),
                      line_.Integer(fields[2]), Scalar(Syntax::kHandle, fields[3])});
    } else if (key.syntax != Syntax::kRank) {
      (details_.*key.list).push_back(Scalar(key.syntax, item));
    } else if (ChecksRanks() || item.text.find("..") != std::string::npos) {
      const auto [first, last] = line_.Range(item, parser_.header_.ranks());
      for (std::int64_t rank = first; rank <= last; ++rank) (details_.*key.list).push_back(rank);
    } else {
      (details_.*key.list).push_back(Scalar(Syntax::kRank, item));
    }
  }

  std::int64_t Scalar(Syntax syntax, const Piece& value) {
    switch (syntax) {
      case Syntax::kAddress:
        return Address(value);
      case Syntax::kData:
      case Syntax::kHash:
        return line_.Bits(value);
      case Syntax::kRank:
        if (const auto named = Named(kRankWords, value, "a rank")) return *named;
        if (ChecksRanks()) return line_.Integer(value, "a rank", 0, parser_.header_.ranks() - 1);
        break;
      case Syntax::kTag:
        if (const auto named = Named(kTagWords, value, "a tag")) return *named;
        break;
      case Syntax::kViolation:
        if (const auto named = Named(kViolationWords, value, "a rule")) return *named;
        break;
      case Syntax::kReduction:
        return ReductionNamed(value);
      case Syntax::kHandle:
        return parser_.names_.Find(line_, parser_.header_.ProcessOf(event_.rank), value);
      case Syntax::kNewHandle:
        return parser_.names_.Create(line_, parser_.header_.ProcessOf(event_.rank), value);
      case Syntax::kInteger:
      case Syntax::kText:
      case Syntax::kHints:
      case Syntax::kParts:
      case Syntax::kBytes:
        break;
    }
    return line_.Integer(value);
  }

  std::int64_t Address(const Piece& value) {
    const std::int64_t address = line_.Bits(value);
    if (address >> kRegionBits >= kFirstFreshRegion) {
      parser_.used_regions_.insert(address >> kRegionBits);
    }
    return address;
  }

  // Nothing if `value` is meant as a number.
  [[nodiscard]] std::optional<std::int64_t> Named(std::span<const NamedNumber> words,
                                                  const Piece& value, std::string_view what) const {
    if (value.text.find_first_of("+-0123456789") == 0) return std::nullopt;
    std::vector<std::string> known;
    for (const auto& [name, number] : words) {
      if (name == value.text) return number;
      known.emplace_back(name);
    }
    known.emplace_back("a number");
    line_.FailUnknown(value, what, known);
  }

  [[nodiscard]] std::int64_t ReductionNamed(const Piece& value) const {
    const auto* const word = std::ranges::find(kReductionWords, value.text);
    if (word != std::end(kReductionWords)) return word - kReductionWords;
    line_.FailUnknown(value, "a reduction",
                      std::vector<std::string>(kReductionWords + 1, std::end(kReductionWords)));
  }

  // Where a person has several ways to write a call, the recorder has one.
  void MatchRecordedForm() {
    if (IsAnyOf(event_.op, {Op::kWaitall, Op::kWaitany, Op::kWaitsome, Op::kTest})) {
      if (details_.handles.empty() == (event_.object == kNullHandle)) {
        line_.Fail(arguments_.offset,
                   arguments_.syntax->name + " needs either request= or requests=");
      }
      if (details_.handles.size() == 1) event_.object = std::exchange(details_.handles, {})[0];
    }
    if (IgnoresOrigin()) event_.address = event_.count = event_.type = 0;

    // A value is its buffer's bytes, so -1 in an int is 0xffffffff.
    if (FamilyOf(event_.op) != Family::kOneSided || !IsBasicType(event_.target_type)) return;
    const std::int64_t bytes = std::clamp<std::int64_t>(event_.target_count, 0, kMaxValueBytes) *
                               BasicTypeOf(event_.target_type).size;
    if (bytes == 0 || bytes >= kMaxValueBytes) return;
    for (const Field field : {&Event::value, &Event::compare, &Event::fetched}) {
      if (event_.*field < 0) event_.*field &= (std::int64_t{1} << 8 * bytes) - 1;
    }
  }

  EventParser& parser_;
  const Line& line_;
  const Arguments& arguments_;
  std::span<const Key> keys_;
  Event event_;
  Details details_;
};

void EventParser::Parse(const Line& line, const Piece& prefix, std::span<const Word> words) {
  const std::vector<RankRange> ranges = header_.Actors(line, prefix);
  if (words.empty()) line.Fail(prefix.offset, "expected an operation after the rank");
  const Arguments arguments = SortWords(line, words);
  const SiteId site = arguments.site ? header_.SiteLabelled(line, *arguments.site)
                      : arguments.at ? header_.SiteAt(line, *arguments.at)
                                     : header_.SiteOf(line);

  for (const auto [first, last] : ranges) {
    for (auto rank = static_cast<Rank>(first); rank <= last; ++rank) {
      events_.push_back(Builder(*this, line, arguments, rank).Build());
      events_.back().site = site;
    }
  }
}

std::vector<Event> EventParser::TakeEvents() {
  std::int64_t region = kFirstFreshRegion;
  for (const auto& [position, field] : unplaced_buffers_) {
    while (used_regions_.contains(region)) ++region;
    if (region >= kRegionLimit) {
      throw InputError("a text trace has too many buffers without an address");
    }
    events_[position].*field = region++ << kRegionBits;
  }
  return std::move(events_);
}

}  // namespace rmacheck::text
