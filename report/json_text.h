#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace rmacheck {

using Json = nlohmann::ordered_json;

// A path need not be UTF-8. An `indent` of -1 gives one line.
inline std::string ToText(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline std::string ValidUtf8(const std::string& text) { return Json::parse(ToText(text)); }

}  // namespace rmacheck
