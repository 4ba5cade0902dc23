// `check` of a model.
#pragma once

#include "cli/checking/verdict.h"

namespace rmacheck {

struct ModelOptions {
  std::vector<std::string> definitions;
  std::string model_input;
  std::int64_t megabytes = 0;
  std::int64_t random_runs = 0;
  std::uint64_t seed = 1;
  bool stateless = false;
  bool fair = false;
  bool no_symmetry = false;
  bool no_reduction = false;
  bool has_model_option = false;
};
void AddModelOptions(Command& command, ModelOptions& options);

ExitStatus CheckModelFile(const std::string& path, const ModelOptions& options,
                          double timeout_seconds, const Reporter& reporter);

}  // namespace rmacheck
