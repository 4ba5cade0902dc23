#include "tests/checker/models/checking.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "checker/check.h"
#include "models/compiler/compile.h"
#include "traces/text/text.h"

namespace rmacheck::explore {

model::Program CompileText(const std::string& text, const Definitions& definitions) {
  return model::Compile(model::Source("test.rma", text), definitions);
}

model::Program CompileFile(const std::string& path, const Definitions& definitions) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return CompileText(text.str(), definitions);
}

ModelCoverage CoverageOf(const Result& result) { return result.model.value_or(ModelCoverage()); }

std::vector<Options> AllModes() {
  std::vector<Options> modes(8);
  for (std::size_t off = 0; off < modes.size(); ++off) {
    modes[off] = {
        .partial_order = (off & 4) == 0, .symmetry = (off & 1) == 0, .caching = (off & 2) == 0};
  }
  return modes;
}

std::string Name(const Options& options) {
  return std::string("check") + (options.partial_order ? "" : " --no-reduction") +
         (options.symmetry ? "" : " --no-symmetry") + (options.caching ? "" : " --stateless");
}

std::set<std::string> ErrorKinds(const Result& result) {
  std::set<std::string> kinds;
  for (const ReportedFinding& reported : result.findings) {
    const sim::Finding& finding = reported.finding;
    if (finding.severity == sim::Severity::kError) kinds.emplace(sim::Name(finding.kind));
    const Result replayed =
        Check(*ParseText(reported.witness, "witness.rmt"), {.other_schedules = false});
    if (std::ranges::none_of(replayed.findings, [&](const ReportedFinding& again) {
          return again.finding.kind == finding.kind && again.finding.severity == finding.severity;
        })) {
      kinds.insert("bad witness");
    }
  }
  return kinds;
}

}  // namespace rmacheck::explore
