// `check --distributed`: process 0 checks and reports as ever, and the others screen their shares.
#pragma once

#include <functional>
#include <memory>

#include "checker/races/sharded_scan.h"
#include "cli/commands.h"
#include "cli/team.h"

namespace rmacheck {

// The work of a process other than 0. What goes wrong is left to process 0 to report.
void HelpToCheck(Team& team, const Options& options,
                 const std::function<std::unique_ptr<Trace>()>& open);

// The other processes, as process 0 sees them.
Helpers HelpersIn(Team& team);

}  // namespace rmacheck
