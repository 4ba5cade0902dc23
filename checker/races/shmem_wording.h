// How a race is put in OpenSHMEM's words.
#pragma once

#include <string>

#include "checker/races/race.h"

namespace rmacheck {

// These two are empty if the general words apply.
std::string MessageForShmem(const Race& race);
std::string AdviceForShmem(const Race& race);

// Such as "a signal on unsigned_long".
std::string DescribeShmemAtomic(const sim::Access& access);

}  // namespace rmacheck
