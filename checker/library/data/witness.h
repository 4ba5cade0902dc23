// The witness of a corruption: the start of the run, with the bytes that matter.
#pragma once

#include <string>

#include "checker/library/data/corruption.h"

namespace rmacheck::bytes {

// `trace` is a view of Layer::kData.
std::string WriteWitness(const Trace& trace, const Corruption& corruption,
                         const sim::Finding& finding);

}  // namespace rmacheck::bytes
