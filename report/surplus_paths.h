// Keeps a report short when very many call paths lead to the same faulty lines.
#pragma once

#include "checker/result.h"

namespace rmacheck {

// Folds the findings that PathQuota does not admit into the first at the same lines, with a note.
// It has to come after triage, or one that is set aside could hide a new one.
void FoldSurplusPaths(const TraceInfo& info, Result& result);

}  // namespace rmacheck
