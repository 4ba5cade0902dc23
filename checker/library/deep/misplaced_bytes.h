// Which of the library's own transfers gave a file its wrong bytes.
#pragma once

#include "checker/library/data/corruption.h"
#include "checker/result.h"

namespace rmacheck::library {

// `trace` is deep, and `reported` is the finding for `corruption`. It gets the library's calls as
// context, and a witness that has them.
void TraceWrongBytes(const Trace& trace, const bytes::Corruption& corruption,
                     ReportedFinding& reported);

}  // namespace rmacheck::library
