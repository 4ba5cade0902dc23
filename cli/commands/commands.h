// The commands, each in the file of its name.
#pragma once

#include "cli/command.h"

namespace rmacheck {

Command DeclareRun();
Command DeclareExplore();
Command DeclareCheck();
Command DeclareReplay();
Command DeclareConform();
Command DeclareDump();
Command DeclareExplain();

// The source bundle has only these.
Command DeclareRecord();
Command DeclareMerge();
Command DeclareCc();
Command DeclareDoctor();

}  // namespace rmacheck
