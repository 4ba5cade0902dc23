// The causes of what the search of a real program has found.
#pragma once

#include <functional>
#include <string>

#include "checker/result.h"

namespace rmacheck::causes {

// Searches the program with a change that its recorder makes, given as in kRepairVariable.
using SearchAgain = std::function<Account(const std::string& repair, double seconds)>;

// `run` is the one that failed. A cause that the check of it has found stays, unless a new search
// finds the same fault or a deadlock.
void FindCausesInProgram(const Trace& run, const SearchAgain& search, double most_seconds,
                         Account& account);

}  // namespace rmacheck::causes
