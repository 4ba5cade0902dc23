#include <iostream>
#include <sstream>

#include "cli/command_line.h"
#include "cli/commands/commands.h"
#include "cli/manuals.h"
#include "models/syntax/source.h"
#include "traces/printable.h"

namespace rmacheck {
namespace {

int RunMain(int argc, char** argv) {
  const std::vector<Command> commands = {DeclareRun(),     DeclareExplore(), DeclareRecord(),
                                         DeclareMerge(),   DeclareCheck(),   DeclareReplay(),
                                         DeclareConform(), DeclareCc(),      DeclareDoctor(),
                                         DeclareDump(),    DeclareExplain()};
  // For tools/install.
  const std::string_view verb = argc > 1 ? argv[1] : "";
  if (verb == "man-page" || verb == "bash-completion") {
    (verb == "man-page" ? WriteManPage : WriteCompletion)(commands, std::cout);
    return kExitClean;
  }
  try {
    return RunCommandLine(commands, argc, argv);
  } catch (const model::ModelError& error) {
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) std::cerr << Printable(line) << '\n';
    return kExitBadInput;
  }
}

}  // namespace
}  // namespace rmacheck

int main(int argc, char** argv) {
  return rmacheck::ReportingErrors([&] { return rmacheck::RunMain(argc, argv); });
}
