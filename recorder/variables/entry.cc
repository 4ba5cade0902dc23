// The one function of librmacheck-variables.so. Its callers take turns.
#include "traces/symbols/variable_finder.h"

extern "C" void rmacheck_find_variable(const rmacheck::VariableQuery& query,
                                       rmacheck::FoundVariable& found) {
  static auto* const finder = new rmacheck::VariableFinder;
  found = finder->Find(query);
}
