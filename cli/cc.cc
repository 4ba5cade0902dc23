// Runs a compiler with the options that make the program report its loads and stores.
#include "cli/commands.h"
#include "cli/compiler_probe.h"

namespace rmacheck {

ExitStatus CcCommand(const Options& options) {
  std::vector<std::string> command = options.launcher;
  if (const CompilerCommand parsed = ParseCompilerCommand(command); parsed.has_input) {
    const Compiler compiler = ProbeCompiler(parsed.driver);
    for (std::string& option : InstrumentingOptions(parsed, compiler, FindInstrumentFile))
      command.push_back(std::move(option));
  }
  Become(std::move(command));
}

}  // namespace rmacheck
