#include "recorder/mpi/arguments.h"

#include <string>
#include <utility>

#include "recorder/process/declarations.h"

namespace rmacheck::recorder {
namespace {

class ArgumentCheck {
 public:
  ArgumentCheck(Recording& recording, Objects& objects, const Row& row,
                const Invocation& invocation)
      : recording_(recording), objects_(objects), row_(row), invocation_(invocation) {}

  bool Run() {
    for (std::size_t position = 0; position < row_.arguments.size(); ++position) Check(position);
    return wrote_;
  }

 private:
  void Check(std::size_t position) {
    const char letter = row_.arguments[position];
    const Word word = invocation_.arguments[position];
    const bool required = letter >= 'A' && letter <= 'Z';
    switch (required ? letter - 'A' + 'a' : letter) {
      case 'c':
        return CheckHandle(objects_.communicators, word, MPI_COMM_NULL, required, "communicator");
      case 't':
        return CheckHandle(objects_.datatypes, word, MPI_DATATYPE_NULL, required, "datatype");
      case 'g':
        return CheckHandle(objects_.groups, word, MPI_GROUP_NULL, required, "group");
      case 'i':
        return CheckHandle(objects_.infos, word, MPI_INFO_NULL, required, "info");
      case 'o':
        return CheckHandle(objects_.operators, word, MPI_OP_NULL, required, "operator");
      case 'w':
        return CheckHandle(objects_.windows, word, MPI_WIN_NULL, required, "window");
      case 'f':
        return CheckHandle(objects_.files, word, MPI_FILE_NULL, required, "file");
      case 'p':
        if (word == 0)
          Violates(Violation::kNullPointer, "argument " + std::to_string(position + 1));
        return;
      case 'n':
        if (FromWord<int>(word) < 0) Violates(Violation::kNegative, "count", FromWord<int>(word));
        return;
      default:
        return;
    }
  }

  template <typename Raw, typename State>
  void CheckHandle(HandleTable<Raw, State>& table, Word word, std::type_identity_t<Raw> null,
                   bool required, std::string_view noun) {
    const auto raw = FromWord<Raw>(word);
    const auto* entry = table.Find(raw);
    if (raw == null) {
      if (required) Violates(Violation::kNullHandle, noun);
    } else if (entry == nullptr) {
      if (CannotBeHandle(recording_.blocks, raw, null)) Violates(Violation::kUnknownHandle, noun);
    } else if (!entry->alive && !entry->predefined && !objects_.incomplete &&
               // A callback may be handed an object that the program has freed, but MPI has not.
               this_thread.callbacks == 0) {
      Write({.op = Op::kUse, .object = entry->number, .details = DetailsWithText(row_.name)});
    }
  }

  void Violates(Violation rule, std::string_view argument, std::int64_t value = 0) {
    Write(ViolationEvent(rule, row_.name, argument, value));
  }

  void Write(Event event) {
    event.flags = ExpectedErrorFlag();
    event.site = recording_.log.SiteOf(StackCache::OfThisThread().Capture(invocation_.origin));
    recording_.log.Write(std::move(event));
    wrote_ = true;
  }

  Recording& recording_;
  Objects& objects_;
  const Row& row_;
  const Invocation& invocation_;
  bool wrote_ = false;
};

}  // namespace

Event ViolationEvent(Violation rule, std::string_view call, std::string_view argument,
                     std::int64_t value) {
  auto details = DetailsWithText(call);
  details->argument = argument;
  return {.op = Op::kViolation,
          .flags = ExpectedErrorFlag(),
          .tag = static_cast<std::int64_t>(rule),
          .value = value,
          .details = std::move(details)};
}

bool CheckArguments(Recording& recording, Objects& objects, const Row& row,
                    const Invocation& invocation) {
  return ArgumentCheck(recording, objects, row, invocation).Run();
}

}  // namespace rmacheck::recorder
