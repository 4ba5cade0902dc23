#include "recorder/libraries/library_calls.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "recorder/files/file_calls.h"
#include "recorder/libraries/arguments.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

enum Role : std::uint8_t {
  kOpens,       // the first file that it opens through MPI is its own
  kFinds,       // it gives another identifier in the same file
  kCollective,  // over the ranks that have the file open
  kStartsWrite,
  kStartsRead,
  kWaits,  // for a number of requests and their list, as ncmpi_wait does
  kCloses,
};

struct Row {
  const char* name;
  Role role;
  std::string_view arguments;
};

constexpr Row kRows[] = {
#define CALL(name, role, arguments) {#name, role, arguments},
#include "recorder/library_calls.def"
};

// In place of a number of requests; from pnetcdf.h.
constexpr int kAllReads = -2, kAllWrites = -3;

struct Pending {
  std::int64_t id = 0;
  bool reads = false;
};

constinit SpinLock lock;
// PnetCDF's identifiers are small, and HDF5's are not.
auto& files = *new std::map<std::int64_t, Handle>;
auto& requests = *new std::multimap<std::pair<Handle, int>, Pending>;
constinit std::int64_t last_id = 0;
__thread Handle* opened;

// The library's own frame says whose call it is.
Stack* WithCallee(const Stack* caller, void* function) {
  static auto& stacks = *new std::map<std::pair<const Stack*, void*>, Stack>;
  const std::lock_guard guard(lock);
  const auto [entry, is_new] = stacks.try_emplace({caller, function});
  if (is_new) {
    entry->second = {.return_addresses = caller->return_addresses, .python = caller->python};
    std::vector<Word>& addresses = entry->second.return_addresses;
    addresses.insert(addresses.begin(), reinterpret_cast<Word>(function) + 1);
  }
  return &entry->second;
}

class LibraryCall {
 public:
  LibraryCall(const Row& row, const Forwarded& real, Origin origin)
      : row_(row), real_(real), origin_(origin) {
    for (std::string_view rest = row.arguments; !rest.empty();
         rest.remove_prefix(std::min(words_.back().size() + 1, rest.size())))
      words_.push_back(rest.substr(0, rest.find(' ')));
    const std::lock_guard guard(lock);
    for (std::size_t position = 0; position < words_.size(); ++position) {
      if (words_[position] != "H" && words_[position] != "N") continue;
      const auto found =
          files.find(words_[position] == "H" ? static_cast<std::int64_t>(real.arguments[position])
                                             : Integer(position));
      if (found != files.end()) file = found->second;
    }
  }

  void Enter() {
    if (row_.role == kCollective) WriteCollective();
    // The library is about to use the buffers itself.
    if (row_.role == kWaits || row_.role == kCloses) WriteWaits();
  }

  void Leave(Word result) {
    if (words_.back() == ">H" && static_cast<std::int64_t>(result) > 0)
      Name(static_cast<std::int64_t>(result));
    if (words_.back() == ">H" || static_cast<int>(result) != 0) return;
    if (words_.back() == ">N")
      Name(*reinterpret_cast<const int*>(real_.arguments[words_.size() - 1]));
    if (row_.role == kStartsWrite || row_.role == kStartsRead) WriteStart();
  }

  Handle file = kNullHandle;

 private:
  [[nodiscard]] int Integer(std::size_t position) const {
    return static_cast<int>(real_.arguments[position]);
  }

  void Name(std::int64_t id) const {
    const std::lock_guard guard(lock);
    files[id] = file;
  }

  void Write(Event event) const {
    WriteFileEvents();
    std::optional<PythonScope> python;
    if (kHasPython) python.emplace(PythonScope::Gil::kAwait);
    Stack* const caller = StackCache::OfThisThread().Capture(origin_);
    if (Recording* recording = Recording::Current())
      recording->Declare({std::move(event), WithCallee(caller, real_.function)});
  }

  void WriteCollective() const {
    Details details{.text = row_.name};
    for (std::size_t position = 0; position < words_.size(); ++position) {
      const std::string_view word = words_[position];
      if (word.find(':') != std::string_view::npos)
        details.hints.emplace_back(word.substr(2),
                                   DescribeArgument(word[0], real_, static_cast<int>(position)));
    }
    Write({.op = Op::kLibraryCall,
           .object = file,
           .details = std::make_shared<Details>(std::move(details))});
  }

  void WriteStart() const {
    const std::size_t buffer = words_.size() - 1;
    const auto counts = std::ranges::find(words_, "c");
    const std::int64_t elements =
        counts != words_.end() ? CountElements(real_, static_cast<int>(counts - words_.begin()))
                               : 1;
    const auto* const request = reinterpret_cast<const int*>(real_.arguments[buffer + 1]);
    if (elements <= 0) return;
    std::unique_lock guard(lock);
    const Pending pending{++last_id, row_.role == kStartsRead};
    requests.emplace(std::pair(file, request != nullptr ? *request : -1), pending);
    guard.unlock();
    Write({.op = pending.reads ? Op::kNonblockingRead : Op::kNonblockingWrite,
           .address = static_cast<std::int64_t>(real_.arguments[buffer]),
           .size = elements * (words_[buffer][0] - '0'),
           .value = pending.id});
  }

  void WriteWaits() const {
    const int count = row_.role == kCloses ? -1 : Integer(1);
    const auto* const listed = reinterpret_cast<const int*>(real_.arguments[2]);
    std::vector<std::int64_t> ids;
    std::unique_lock guard(lock);
    const auto take = [&](int first, int last) {
      for (auto entry = requests.lower_bound({file, first});
           entry != requests.end() && entry->first <= std::pair(file, last);) {
        const bool stays = count == (entry->second.reads ? kAllWrites : kAllReads);
        if (!stays) ids.push_back(entry->second.id);
        entry = stays ? std::next(entry) : requests.erase(entry);
      }
    };
    if (count < 0) take(-1, INT32_MAX);
    for (int i = 0; i < count && listed != nullptr; ++i) {
      if (listed[i] >= 0) take(listed[i], listed[i]);
    }
    guard.unlock();
    for (const std::int64_t id : ids) Write({.op = Op::kLibraryWait, .value = id});
  }

  const Row& row_;
  const Forwarded& real_;
  const Origin origin_;
  std::vector<std::string_view> words_;
};

}  // namespace

Word OnLibraryCall(int row, const Forwarded& real, Origin origin) {
  if (Recording::Current() == nullptr) return real.Make();
  std::optional<Unobserved> unobserved(std::in_place);
  LibraryCall call(kRows[row], real, origin);
  if (call.file != kNullHandle) call.Enter();
  unobserved.reset();
  Handle* const outer = std::exchange(opened, kRows[row].role == kOpens ? &call.file : opened);
  const Word result = real.Make();
  opened = outer;
  unobserved.emplace();
  if (call.file != kNullHandle) call.Leave(result);
  return result;
}

void NoteOpenForLibrary(Handle file) {
  if (opened != nullptr && *opened == kNullHandle) *opened = file;
}

void NoteCloseForLibrary(Handle file) {
  // A library may try a file before it opens it for good.
  if (opened != nullptr && *opened == file) *opened = kNullHandle;
  const std::lock_guard guard(lock);
  std::erase_if(files, [&](const auto& entry) { return entry.second == file; });
}

}  // namespace rmacheck::recorder
