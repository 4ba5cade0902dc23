// Keeps two commands that run at once out of each other's output folder.
#pragma once

#include <string>

#include "launch/descriptor.h"

namespace rmacheck {

// Holds the folder for as long as the result lives. If another rmacheck holds it and the user has
// not `chosen` it, `folder` becomes the first free one of FOLDER.2, FOLDER.3 and so on. Throws
// InputError.
Descriptor ClaimOutput(std::string& folder, bool chosen);

}  // namespace rmacheck
