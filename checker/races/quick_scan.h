// Following the values that operations move is most of the cost of a passive epoch, and it only
// adds order. A program that is ordered without them needs no more proof.
#pragma once

#include "checker/races/race_scan.h"

namespace rmacheck {

// Scans without values first, and again with them if anything is then suspect. The premises of the
// result tell which it was.
RaceScan ScanQuickly(const Trace& trace, const Lines& lines, const Deadline& deadline,
                     const ScanScope& scope);

}  // namespace rmacheck
