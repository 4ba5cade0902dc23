#include "checker/causes/model_causes.h"

#include <algorithm>

#include "checker/causes/candidates.h"
#include "checker/causes/cause_search.h"
#include "checker/causes/repaired_model.h"
#include "checker/systems/model/check_model.h"
#include "traces/text/text.h"

namespace rmacheck::causes {

void FindCausesInModel(const model::Source& source, const model::Program& program,
                       const std::function<model::Program(const model::Source&)>& compile,
                       const explore::Options& options, Result& result) {
  if (result.verdict(options.strict) != Verdict::kFindings || options.random_runs > 0) return;
  const auto check = [&](const Repair& repair, double seconds) -> Recheck {
    std::optional<std::string> text = RepairModel(source, repair);
    if (!text) return {};
    explore::Options limited = options;
    limited.timeout_seconds = seconds;
    try {
      const model::Program repaired = compile(model::Source(source.name(), std::move(*text)));
      Result again = explore::CheckModel(repaired, limited);
      // A search ends at an error, and then proves nothing of the other findings.
      if (again.verdict(false) == Verdict::kFindings) return {.work = WorkOf(again)};
      const bool finished = again.model && again.model->exhaustive;
      return {WorkOf(again), Account{repaired.info, std::move(again)}, finished};
    } catch (const model::ModelError&) {
      return {};
    }
  };
  const auto candidates = [&](std::size_t number) {
    const ReportedFinding& reported = result.findings[number];
    return CandidatesForRerun(*ParseText(reported.witness, "witness"), program.info,
                              reported.finding);
  };
  FindCauses({program.info, candidates, check, true}, options.timeout_seconds, result);
}

}  // namespace rmacheck::causes
