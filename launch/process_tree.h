// Who started whom, as /proc tells it at this moment.
#pragma once

#include <sys/types.h>

#include <vector>

namespace rmacheck {

std::vector<pid_t> ChildrenOf(pid_t parent);
std::vector<pid_t> DescendantsOf(pid_t ancestor);

}  // namespace rmacheck
