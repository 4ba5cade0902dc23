// Finds variables in the debug information of a running program.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/symbols/debug_module.h"
#include "traces/symbols/variable.h"

namespace rmacheck {

class VariableFinder {
 public:
  FoundVariable Find(const VariableQuery& query);

 private:
  struct Placed {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    Dwarf_Die entry;
  };
  struct Module : DebugModule {
    using DebugModule::DebugModule;
    std::optional<std::vector<Placed>> statics;  // those outside functions; listed on first use
  };
  struct Description {
    std::vector<FoundVariable::Member> members;
    std::int64_t element_size = 0;
    std::optional<bool> is_cast;
  };

  static void List(Dwarf_Die scope, const VariableQuery& query, std::uint64_t bias,
                   std::optional<std::uint64_t> frame_base, std::vector<Placed>& variables);
  FoundVariable Choose(const std::vector<Placed>& variables, const VariableQuery& query,
                       bool is_in_caller);

  std::map<std::string, Module> modules_;
  std::map<const void*, Description> descriptions_;
};

}  // namespace rmacheck
