// The man page and the completion for bash, both made from the commands, so never stale.
#pragma once

#include <fmt/format.h>

#include <ostream>
#include <string>

#include "cli/command_line.h"
#include "report/kinds.h"
#include "traces/version.h"

namespace rmacheck {

inline std::string ForRoff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\n' ? "\n.br\n\\&"
                                : std::string(1, letter);
  }
  return escaped;
}

inline void WriteManPage(const std::vector<Command>& commands, std::ostream& out) {
  out << R"(.TH RMACHECK 1 "" "rmacheck )" << kRelease << "\"\n.SH NAME\n"
      << "rmacheck \\- find races and ownership errors in one-sided MPI and MPI-IO programs\n"
      << ".SH SYNOPSIS\n.B rmacheck\nCOMMAND [OPTION...] [\\-\\- LAUNCHER...]\n.SH COMMANDS\n";
  for (const Command& command : commands) {
    out << ".SS " << command.name << '\n' << ForRoff(command.purpose) << ".\n";
    for (const Option& option : command.options) {
      std::string syntax = option.names;
      if (!std::holds_alternative<bool*>(option.target)) syntax += ' ' + option.value_name;
      if (!option.traits.choices.empty())
        syntax += fmt::format(":{{{}}}", fmt::join(option.traits.choices, ","));
      out << ".TP\n.B " << ForRoff(syntax) << '\n' << ForRoff(option.meaning) << ".\n";
    }
    out << ".PP\n" << ForRoff("Example: rmacheck " + command.example) << '\n';
  }
  out << ".SH FINDINGS\n";
  for (int number = 0; number < sim::kKindCount; ++number) {
    const auto kind = static_cast<sim::Kind>(number);
    out << ".TP\n.B " << ForRoff(std::string(sim::Name(kind))) << '\n'
        << ForRoff(std::string(DescriptionOf(kind).summary)) << ".\n";
  }
  out << ".SH EXIT STATUS\n"
      << ForRoff(kStatuses) << '\n'
      << ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf it is not empty, reports have no colour.\n"
      << ".SH SEE ALSO\nThe manual, in share/doc/rmacheck of the installation.\n";
}

inline void WriteCompletion(const std::vector<Command>& commands, std::ostream& out) {
  out << R"(# bash completion for rmacheck. Where it offers nothing, bash offers files.
_rmacheck() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] || case $COMP_CWORD:${COMP_WORDS[1]}:$word in
    1:*) words='--help --version)";
  for (const Command& command : commands) out << ' ' << command.name;
  out << "' ;;\n    2:explain:*) words='" << fmt::to_string(fmt::join(KindNames(), " "))
      << "' ;;\n";
  for (const Command& command : commands) {
    out << "    *:" << command.name << ":-*) words='"
        << fmt::to_string(fmt::join(LongOptionsOf(command), " ")) << "' ;;\n";
  }
  out << R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _rmacheck rmacheck
)";
}

}  // namespace rmacheck
