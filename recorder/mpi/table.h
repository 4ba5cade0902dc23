// The interposed functions of calls.def, as data.
#pragma once

#include <string_view>

#include "traces/op.h"

namespace rmacheck::recorder {

class Call;

enum class Treatment : std::uint8_t { kModelled, kHarmless, kUnmodelled };

struct Row {
  const char* name;
  Treatment treatment;
  std::string_view arguments;  // the letters of calls.def
  // Of a modelled function.
  Op op = Op::kUnmodelled;
  Form form = Form::kPlain;
  int arity = 0;
  void (*record)(Call& call) = nullptr;
};

// By Invocation::row.
extern const Row kRows[];
extern const int kRowCount;

}  // namespace rmacheck::recorder
