// The executables that rmacheck examines before it launches them.
#include "tests/fuzz/readers.h"
#include "tests/traces/support.h"
#include "traces/launcher/program_file.h"

namespace rmacheck::fuzz {
namespace {

bool ReadProgram(const std::string& bytes) {
  const TraceFolder folder;
  WriteFile(folder.path() / "program", bytes);
  return ExamineProgram(folder.path() / "program") != Linkage::kNotNative;
}

}  // namespace

const Reader kPrograms = {"programs", ReadProgram, [] { return Inputs{ReadFile("/bin/true")}; }};

}  // namespace rmacheck::fuzz
