// A few bytes of text can stand for a million ranks, so what they expand to is limited.
#pragma once

#include <string>
#include <string_view>

#include "traces/text/header_parser.h"

namespace rmacheck::text {

// Throws InputError at the line that passes the limit, before any memory has gone into events.
void RequireRoomToExpand(std::string_view text, const std::string& name,
                         const HeaderParser& header);

}  // namespace rmacheck::text
