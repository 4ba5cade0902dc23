// The library has its own copy of fmt, as it has of the C++ runtime: an exception or a block of
// memory must not pass between it and the program's.
#include <fmt/format-inl.h>

template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl(locale_ref);
template char fmt::detail::decimal_point_impl(locale_ref);
