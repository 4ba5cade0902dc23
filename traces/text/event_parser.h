// The event lines of a text trace.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "traces/event.h"
#include "traces/fields.h"
#include "traces/text/handle_names.h"
#include "traces/text/header_parser.h"
#include "traces/text/line.h"

namespace rmacheck::text {

// Every method throws InputError.
class EventParser {
 public:
  // `header` must be finished, and outlive the parser.
  explicit EventParser(HeaderParser& header) : header_(header), names_(header.verbatim()) {}

  // Adds one event for each rank that `prefix` names.
  void Parse(const Line& line, const Piece& prefix, std::span<const Word> words);
  // In the order of their lines.
  std::vector<Event> TakeEvents();

 private:
  class Builder;

  HeaderParser& header_;
  HandleNames names_;
  std::vector<Event> events_;
  // Buffers without an address get one at the end, away from all the addresses that were given.
  std::vector<std::pair<std::size_t, Field>> unplaced_buffers_;
  std::set<std::int64_t> used_regions_;
};

}  // namespace rmacheck::text
