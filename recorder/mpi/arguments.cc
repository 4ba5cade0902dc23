#include "recorder/mpi/arguments.h"

#include <string>
#include <utility>

#include "recorder/process/declarations.h"

namespace rmacheck::recorder {
bool CheckArguments(Recording& recording, Objects& objects, const Row& row,
                    const Invocation& invocation) {
  bool wrote = false;
  const auto write = [&](Event event) {
    event.flags = ExpectedErrorFlag();
    event.site = recording.log.SiteOf(invocation.origin);
    recording.log.Write(std::move(event));
    wrote = true;
  };
  const auto violates = [&](Violation rule, std::string_view argument, std::int64_t value = 0) {
    write(ViolationEvent(rule, row.name, argument, value));
  };
  for (std::size_t position = 0; position < row.arguments.size(); ++position) {
    const char letter = row.arguments[position];
    const Word word = invocation.arguments[position];
    const bool required = letter >= 'A' && letter <= 'Z';
    const auto check_handle = [&]<typename Raw>(auto& table, Raw null, std::string_view noun) {
      const auto raw = FromWord<Raw>(word);
      const auto* entry = table.Find(raw);
      if (raw == null) {
        if (required) violates(Violation::kNullHandle, noun);
      } else if (entry == nullptr) {
        if (CannotBeHandle(recording.blocks, raw, null)) violates(Violation::kUnknownHandle, noun);
      } else if (!entry->alive && !entry->predefined && !objects.incomplete &&
                 // A callback may be handed an object that the program has freed, but MPI has not.
                 this_thread.callbacks == 0) {
        write({.op = Op::kUse, .object = entry->number, .details = DetailsWithText(row.name)});
      }
    };
    const int kind = required ? letter - 'A' + 'a' : letter;
    if (kind == 'c') check_handle(objects.communicators, MPI_COMM_NULL, "communicator");
    if (kind == 't') check_handle(objects.datatypes, MPI_DATATYPE_NULL, "datatype");
    if (kind == 'g') check_handle(objects.groups, MPI_GROUP_NULL, "group");
    if (kind == 'i') check_handle(objects.infos, MPI_INFO_NULL, "info");
    if (kind == 'o') check_handle(objects.operators, MPI_OP_NULL, "operator");
    if (kind == 'w') check_handle(objects.windows, MPI_WIN_NULL, "window");
    if (kind == 'f') check_handle(objects.files, MPI_FILE_NULL, "file");
    if (kind == 'p' && word == 0)
      violates(Violation::kNullPointer, "argument " + std::to_string(position + 1));
    if (kind == 'n' && FromWord<int>(word) < 0)
      violates(Violation::kNegative, "count", FromWord<int>(word));
  }
  return wrote;
}

}  // namespace rmacheck::recorder
