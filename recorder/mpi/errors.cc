#include "recorder/mpi/errors.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "recorder/mpi/api.h"

namespace rmacheck::recorder {
namespace {

// MPI 4.1, "Error Codes and Classes". MPI_ERR_WIN is left out, since Open MPI also gives it for a
// window that lacks a feature.
constexpr int kArgumentClasses[] = {
    MPI_ERR_AMODE,    MPI_ERR_ARG,        MPI_ERR_ASSERT, MPI_ERR_BASE,     MPI_ERR_BUFFER,
    MPI_ERR_COMM,     MPI_ERR_COUNT,      MPI_ERR_DIMS,   MPI_ERR_DISP,     MPI_ERR_FILE,
    MPI_ERR_GROUP,    MPI_ERR_INFO,       MPI_ERR_KEYVAL, MPI_ERR_LOCKTYPE, MPI_ERR_OP,
    MPI_ERR_RANK,     MPI_ERR_REQUEST,    MPI_ERR_ROOT,   MPI_ERR_SIZE,     MPI_ERR_TAG,
    MPI_ERR_INFO_KEY, MPI_ERR_INFO_VALUE, MPI_ERR_TYPE,   MPI_ERR_TOPOLOGY};

// Libraries give those classes for these calls also when the system refuses them something.
bool DependsOnSystem(Op op) {
  return FamilyOf(op) == Family::kWindow ||
         IsAnyOf(op, {Op::kFileOpen, Op::kFileDelete, Op::kAllocMem});
}

std::string TextOf(int code) {
  // A library's limit may be above its header's.
  std::string text(std::max(MPI_MAX_ERROR_STRING, 4096), '\0');
  int length = 0;
  PMPI(Error_string)(code, text.data(), &length);
  text.resize(text.find('\0'));
  return text;
}

// MPICH adds a stack of its functions, of which only the innermost tells the cause.
std::string Summary(int code, int error_class) {
  std::string summary = TextOf(error_class);
  const std::string whole = TextOf(code);
  const std::size_t last_line = whole.rfind('\n');
  const std::size_t cause = whole.find(": ", last_line);
  summary.erase(summary.find_last_not_of(' ') + 1);
  if (cause != std::string::npos && whole.substr(cause + 2) != summary)
    summary += " (" + whole.substr(cause + 2) + ")";
  return summary;
}

}  // namespace

int ErrorClassOf(int code) {
  int error_class = MPI_ERR_UNKNOWN;
  PMPI(Error_class)(code, &error_class);
  return error_class;
}

void AddError(int code, Event& event) {
  // What a callback of the program returns need be no code, and asking about it would be fatal.
  const bool is_code = code > 0 && code <= MPI_ERR_LASTCODE;
  const int error_class = is_code ? ErrorClassOf(code) : MPI_ERR_UNKNOWN;
  auto details = std::make_shared<Details>(event.more());
  details->error = is_code ? Summary(code, error_class) : "code " + std::to_string(code);
  event.details = std::move(details);
  if (std::ranges::count(kArgumentClasses, error_class) > 0 && !DependsOnSystem(event.op))
    event.flags |= flag::kRejected;
}

}  // namespace rmacheck::recorder
