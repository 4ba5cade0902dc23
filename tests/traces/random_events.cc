#include "tests/traces/random_events.h"

#include <limits>

#include "traces/schema.h"

namespace rmacheck {

std::string RandomEvents::Text() {
  constexpr std::string_view kPieces[] = {"data", "native", "/", " ",  "\"",   "\\", "#",       "=",
                                          ",",    ":",      "é", "\n", "\r\t", "“",  "\xc2\xa0"};
  std::string text;
  for (std::int64_t left = Below(5); left > 0; --left) {
    if (Below(6) == 0) {
      text += static_cast<char>(Below(256));
    } else {
      text += kPieces[Below(std::size(kPieces))];
    }
  }
  return text;
}

std::int64_t RandomEvents::Number() {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::int64_t kind = Below(16);
  if (kind == 0) return Below(2) ? Limits::min() : Limits::max();
  if (kind == 1) return static_cast<std::int64_t>(engine_());
  if (kind < 4) return -Below(5);
  return Below(kind < 10 ? 3 : 5000);
}

std::int64_t RandomEvents::Scalar(Syntax syntax) {
  if (syntax == Syntax::kReduction) return Below(static_cast<int>(Reduction::kUser) + 1);
  if (syntax == Syntax::kHandle && Below(2)) return kFirstBasicType + Below(std::size(kBasicTypes));
  return Number();
}

void RandomEvents::Fill(const Key& key, Event& event, Details& details) {
  if (key.field != nullptr) {
    const bool usual = key.fallback == Default::kConstant && Below(3) == 0;
    event.*key.field = usual ? key.constant : Scalar(key.syntax);
    return;
  }
  if (key.syntax == Syntax::kText) details.*key.text = Text();
  if (key.bytes != nullptr) details.*key.bytes = Text();
  for (std::int64_t left = Below(7), item = 0; left > 0; --left) {
    if (key.syntax == Syntax::kHints) details.hints.push_back({Text(), Text()});
    if (key.parts != nullptr) {
      (details.*key.parts).push_back({Number(), Number(), Number(), Scalar(Syntax::kHandle)});
    }
    if (key.list != nullptr) (details.*key.list).push_back(Below(5) ? item++ : Scalar(key.syntax));
  }
}

Event RandomEvents::Make(Call call, Rank rank, SiteId site) {
  const Schema schema(call.op, call.form);
  Event event{call.op, call.form, rank, site};
  const auto present = static_cast<std::int64_t>(engine_());
  const auto absent_side = static_cast<Side>(1 + Below(3));
  event.flags = schema.implied_flags() | (schema.flags() & engine_() & ~flag::kUnfinished);
  event.entered = Below(2) ? 0 : Number();
  event.returned = Number();

  Details details;
  for (const Key& key : schema.keys()) {
    if (key.side == absent_side || (key.presence & ~present) != 0) continue;
    event.flags |= key.presence;
    Fill(key, event, details);
  }
  FillImpliedFields(event);
  if (details != Details{}) event.details = std::make_shared<Details>(std::move(details));
  return event;
}

}  // namespace rmacheck
