#pragma once

namespace rmacheck {

inline constexpr char kRelease[] = "0.1.0";

}  // namespace rmacheck
