// The executables that rmacheck examines before it launches them.
#include "launch/program_file.h"
#include "tests/fuzz/readers.h"
#include "tests/traces/support.h"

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
