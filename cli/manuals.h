// The man page and the completion for bash, both made from the parser so that they cannot go stale.
#pragma once

#include <CLI/CLI.hpp>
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

inline void WriteManPage(const CLI::App& app, std::ostream& out) {
  out << R"(.TH RMACHECK 1 "" "rmacheck )" << kRelease << "\"\n.SH NAME\n"
      << "rmacheck \\- find races and ownership errors in one-sided MPI and MPI-IO programs\n"
      << ".SH SYNOPSIS\n.B rmacheck\nCOMMAND [OPTION...] [\\-\\- LAUNCHER...]\n.SH COMMANDS\n";
  for (const CLI::App* command : app.get_subcommands({})) {
    out << ".SS " << command->get_name() << '\n' << ForRoff(command->get_description()) << ".\n";
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const std::string value = option->get_expected_min() > 0 ? ' ' + option->get_type_name() : "";
      out << ".TP\n.B " << ForRoff(option->get_name(option->get_positional(), true) + value) << '\n'
          << ForRoff(option->get_description()) << ".\n";
    }
    out << ".PP\n" << ForRoff(command->get_footer()) << '\n';
  }
  out << ".SH FINDINGS\n";
  for (int number = 0; number < sim::kKindCount; ++number) {
    const auto kind = static_cast<sim::Kind>(number);
    out << ".TP\n.B " << ForRoff(std::string(sim::Name(kind))) << '\n'
        << ForRoff(std::string(DescriptionOf(kind).summary)) << ".\n";
  }
  out << ".SH EXIT STATUS\n"
      << ForRoff(app.get_footer()) << '\n'
      << ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf it is not empty, reports have no colour.\n"
      << ".SH SEE ALSO\nThe manual, in share/doc/rmacheck of the installation.\n";
}

inline void WriteCompletion(const CLI::App& app, std::ostream& out) {
  out << R"(# bash completion for rmacheck. Where it offers nothing, bash offers files.
_rmacheck() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] || case $COMP_CWORD:${COMP_WORDS[1]}:$word in
    1:*) words='--help --version)";
  for (const CLI::App* command : app.get_subcommands({})) out << ' ' << command->get_name();
  out << "' ;;\n    2:explain:*) words='" << CLI::detail::join(KindNames(), " ") << "' ;;\n";
  for (const CLI::App* command : app.get_subcommands({})) {
    out << "    *:" << command->get_name() << ":-*) words='"
        << CLI::detail::join(LongOptionsOf(*command), " ") << "' ;;\n";
  }
  out << R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _rmacheck rmacheck
)";
}

}  // namespace rmacheck
