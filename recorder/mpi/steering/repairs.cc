#include "recorder/mpi/steering/repairs.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "recorder/mpi/api.h"
#include "recorder/mpi/table.h"
#include "recorder/process/event_log.h"
#include "recorder/process/unobserved.h"
#include "traces/notes.h"

namespace rmacheck::recorder {
namespace {

struct Edit {
  std::string position;
  int own_row = 0;
  int row = 0;
  RawFrame frame;
};

int RowOf(std::string_view name) {
  const auto* const end = kRows + kRowCount;
  return static_cast<int>(
      std::find_if(kRows, end, [&](const Row& row) { return row.name == name; }) - kRows);
}

const std::vector<Edit>& Edits() {
  static const auto& edits = *[] {
    auto* const list = new std::vector<Edit>;
    const char* const text = std::getenv(kRepairVariable);
    std::istringstream in(text != nullptr ? text : "");
    std::string own;
    std::string call;
    for (Edit edit; std::getline(in >> edit.position >> own >> call >> edit.frame.offset >> std::ws,
                                 edit.frame.module);) {
      edit.own_row = RowOf(own);
      edit.row = RowOf(call);
      if (std::max(edit.own_row, edit.row) < kRowCount) list->push_back(edit);
    }
    return list;
  }();
  return edits;
}

const Edit* EditAt(const Invocation& invocation, std::string_view position) {
  const Unobserved unobserved;
  const auto found = std::ranges::find_if(Edits(), [&](const Edit& edit) {
    return edit.position == position && kRows[edit.own_row].op == kRows[invocation.row].op &&
           std::ranges::count(RawFramesOf(*StackCache::OfThisThread().Capture(invocation.origin)),
                              edit.frame) > 0;
  });
  return found != Edits().end() ? &*found : nullptr;
}

// On the window of the program's call, which is its last argument but for a request.
Invocation CallOf(const Edit& edit, const Invocation& own) {
  const Row& old = kRows[own.row];
  const Row& row = kRows[edit.row];
  Invocation call = own;
  if (row.op == Op::kWinLock) {
    call.arguments[0] = MPI_LOCK_EXCLUSIVE;
    return call;
  }
  const Unobserved unobserved;
  call.row = edit.row;
  call.next =
      reinterpret_cast<MpiFunction>(FindNextFunction(("P" + std::string(row.name)).c_str()));
  if (row.op == Op::kWinFence) call.arguments[0] = 0;
  call.arguments[row.arity - 1] =
      row.op == Op::kBarrier ? ToWord(MPI_COMM_WORLD)
                             : own.arguments[old.arity - (old.form == Form::kRequest ? 2 : 1)];
  return call;
}

}  // namespace

bool HasRepairs() { return std::getenv(kRepairVariable) != nullptr; }

int MakeRepaired(Invocation& invocation, int (*record)(Invocation&)) {
  if (this_thread.depth > 0 || this_thread.busy) return record(invocation);
  const Invocation own = invocation;
  const auto make = [&](std::string_view position) -> std::optional<int> {
    const Edit* const edit = EditAt(own, position);
    if (edit == nullptr) return std::nullopt;
    Invocation call = CallOf(*edit, own);
    return record(call);
  };
  make("before");
  const std::optional<int> replaced = make("instead");
  const int result = replaced ? *replaced : record(invocation);
  make("after");
  return result;
}

}  // namespace rmacheck::recorder
