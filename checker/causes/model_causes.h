// The causes of what the search of a model has found.
#pragma once

#include <functional>

#include "checker/result.h"
#include "checker/systems/model/options.h"
#include "models/program.h"
#include "models/syntax/source.h"

namespace rmacheck::causes {

// `result` is that of `program`, which `compile` has made of `source`, with `options`.
void FindCausesInModel(const model::Source& source, const model::Program& program,
                       const std::function<model::Program(const model::Source&)>& compile,
                       const explore::Options& options, Result& result);

}  // namespace rmacheck::causes
