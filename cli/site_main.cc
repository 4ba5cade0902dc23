// The rmacheck of the source bundle, which records and leaves the checking to a full installation.
#include "cli/command_line.h"
#include "cli/commands/commands.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

int RunAtSite(int argc, char** argv) {
  for (const std::string_view verb : {"run", "check", "explore", "replay", "conform", "dump"}) {
    if (argc < 2 || argv[1] != verb) continue;
    throw InputError(
        "this rmacheck is built from the source bundle, and only records: use rmacheck record -o "
        "DIR here, and copy DIR to a full installation");
  }
  return RunCommandLine({DeclareRecord(), DeclareMerge(), DeclareCc(), DeclareDoctor()}, argc,
                        argv);
}

}  // namespace
}  // namespace rmacheck

int main(int argc, char** argv) {
  return rmacheck::ReportingErrors([&] { return rmacheck::RunAtSite(argc, argv); });
}
