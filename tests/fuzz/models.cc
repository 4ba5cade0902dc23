// A model, from its text to its report.
#include "checker/systems/model/check_model.h"
#include "models/compiler/compile.h"
#include "tests/fuzz/readers.h"

namespace rmacheck::fuzz {
namespace {

template <bool kChecks>
bool ReadModel(const std::string& text) {
  try {
    const model::Source source("input.rma", text);
    const model::Program program = model::Compile(source);
    if (kChecks)
      WriteReports(program.info, explore::CheckModel(program, {.timeout_seconds = kCheckSeconds}));
  } catch (const InputError&) {
    return false;
  }
  return true;
}

Inputs Models() {
  Inputs models = ReadFiles("models/library", ".rma");
  for (const std::string& model : ReadFiles("tests/models/language", ".rma"))
    models.push_back(model);
  return models;
}

}  // namespace

const Reader kModels = {"models", ReadModel<false>, Models, true};
const Reader kCheckedModels = {"checked-models", ReadModel<true>, Models, true};

}  // namespace rmacheck::fuzz
