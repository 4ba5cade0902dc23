#include "sim/calls/entry.h"

#include <fmt/core.h>

#include <iterator>
#include <stdexcept>

namespace rmacheck::sim {
namespace {

struct Wording {
  const char* message;  // of {0} the call, {1} the argument and {2} its value
  const char* advice;
};

// By Violation.
constexpr Wording kWordings[] = {
    {"{0} is given a null pointer as its {1}", "pass the address of a variable or an array"},
    {"{0} is given a null pointer as the {1} of {2} bytes",
     "allocate the memory first; MPI_BOTTOM needs a datatype of absolute addresses"},
    {"{0} is given a null {1}", "check that it was created on this rank, and not freed"},
    {"{0} is given a handle that was never created as its {1}",
     "create it on every path that leads here, and check the order of the arguments"},
    {"{0} is given a negative {1}, {2}", "check how it is computed, and whether it overflows"},
    {"{0} is given {2}, which is not a valid {1}",
     "check the value, and the order of the arguments"},
    {"{0} is given rank {2} twice",
     "list each rank once; on a small ring, both neighbours may be the same rank"},
    {"{0} is given the tag {2}, which is above this library's MPI_TAG_UB",
     "only tags up to 32767 are portable; the attribute MPI_TAG_UB gives the limit"},
    {"{0} is given MPI_IN_PLACE as its {1}, which this rank may not do",
     "in a call with a root only the root gives it, and nobody on an intercommunicator"},
    {"{0} is called before MPI_Init",
     "call MPI_Init first, also before static constructors use MPI"},
    {"{0} is called after MPI_Finalize",
     "move it before MPI_Finalize; destructors and exit handlers run later than that"},
    {"{0} is called although MPI is initialised", "ask MPI_Initialized first"},
    {"the process exits without MPI_Finalize",
     "call it on every path that ends the program; launchers treat such an exit as a failure"},
};
static_assert(std::size(kWordings) == static_cast<int>(Violation::kNoFinalize) + 1);

Wording InShmem(Violation violation) {
  const Wording& general = kWordings[static_cast<int>(violation)];
  switch (violation) {
    case Violation::kNullBuffer:
      return {general.message, "allocate the memory first"};
    case Violation::kNullHandle:
      return {"{0} is given an invalid {1}",
              "check that this PE is a member, and that it was created"};
    case Violation::kBeforeInit:
      return {"{0} is called before shmem_init", "call shmem_init first"};
    case Violation::kAfterFinalize:
      return {"{0} is called after shmem_finalize", "move it before shmem_finalize"};
    default:
      return general;
  }
}

}  // namespace

void ReportViolation(Step& step) {
  const Event& event = step.event;
  if (event.violation < 0 || event.violation >= std::ssize(kWordings))
    throw std::invalid_argument("it names a rule that is not known");
  if (event.Has(flag::kErrorExpected)) return;
  step.process.handles.explained_site = event.site;
  const auto violation = static_cast<Violation>(event.violation);
  const Details& details = event.more();
  const Wording wording =
      details.text.starts_with("sh") ? InShmem(violation) : kWordings[event.violation];
  Finding finding{
      .kind = Kind::kArgumentMisuse,
      .message =
          fmt::format(fmt::runtime(wording.message), details.text, details.argument, event.value),
      .advice = wording.advice,
      .sides = {{step.place(), violation == Violation::kNoFinalize ? "is never matched by it" : "",
                 details.text}}};
  if (violation == Violation::kNullHandle || violation == Violation::kUnknownHandle)
    BlameFailedCreation(step, details.argument, finding);
  step.observer.Found(finding);
}

}  // namespace rmacheck::sim
