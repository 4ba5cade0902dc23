#include "recorder/process/python_stack.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "recorder/heap/heap_hooks.h"
#include "recorder/process/modules.h"
#include "recorder/process/recording.h"
#include "recorder/process/spin_lock.h"
#include "recorder/process/unobserved.h"
#include "traces/python_frame.h"

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostFrames = 32;

struct Object;

// The part of Python's C API that is needed, as no header or library may be.
struct Api {
  int (*is_initialized)();
  void* (*this_thread_state)();
  int (*holds_gil)();
  int (*ensure_gil)();
  void (*release_gil)(int state);
  void (*fetch_error)(Object** type, Object** value, Object** traceback);
  void (*restore_error)(Object* type, Object* value, Object* traceback);
  Object* (*innermost_frame)(void* thread_state);
  Object* (*caller_of)(Object* frame);
  Object* (*code_of)(Object* frame);
  int (*line_of)(Object* frame);
  Object* (*attribute)(Object* object, const char* name);
  Object* (*encode)(Object* text);
  const char* (*characters_of)(Object* bytes);
  void (*hold)(Object* object);
  void (*release)(Object* object);
  Object* (*modules)();
  Object* (*item)(Object* dictionary, const char* key);
  void* (*pointer_in)(Object* capsule, const char* name);
  // Null in 3.9, where reading frames allocates nothing.
  int (*disable_collector)();
  int (*enable_collector)();
};

template <typename Function>
bool Find(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) dlerror();  // The program must not find our error there.
  return function != nullptr;
}

std::optional<Api> FindApi() {
  Api api{};
  const bool found =
      Find(api.is_initialized, "Py_IsInitialized") &&
      Find(api.this_thread_state, "PyGILState_GetThisThreadState") &&
      Find(api.holds_gil, "PyGILState_Check") && Find(api.ensure_gil, "PyGILState_Ensure") &&
      Find(api.release_gil, "PyGILState_Release") && Find(api.fetch_error, "PyErr_Fetch") &&
      Find(api.restore_error, "PyErr_Restore") &&
      Find(api.innermost_frame, "PyThreadState_GetFrame") &&
      Find(api.caller_of, "PyFrame_GetBack") && Find(api.code_of, "PyFrame_GetCode") &&
      Find(api.line_of, "PyFrame_GetLineNumber") && Find(api.attribute, "PyObject_GetAttrString") &&
      Find(api.encode, "PyUnicode_EncodeFSDefault") &&
      Find(api.characters_of, "PyBytes_AsString") && Find(api.hold, "Py_IncRef") &&
      Find(api.release, "Py_DecRef") && Find(api.modules, "PyImport_GetModuleDict") &&
      Find(api.item, "PyDict_GetItemString") && Find(api.pointer_in, "PyCapsule_GetPointer");
  if (!found) return std::nullopt;
  Find(api.disable_collector, "PyGC_Disable");
  Find(api.enable_collector, "PyGC_Enable");
  return api;
}

const std::optional<Api> kPython = FindApi();

// Holds the GIL, and keeps the program from noticing: its pending exception stays, and none of its
// finalizers runs.
class GilScope {
 public:
  explicit GilScope(const Api& api) : api_(api), gil_(api.ensure_gil()) {
    collecting_ = api.disable_collector != nullptr && api.disable_collector() != 0;
    api.fetch_error(&type_, &value_, &traceback_);
  }
  ~GilScope() {
    api_.restore_error(type_, value_, traceback_);
    if (collecting_) api_.enable_collector();
    api_.release_gil(gil_);
  }
  GilScope(const GilScope&) = delete;
  GilScope& operator=(const GilScope&) = delete;

 private:
  const Api& api_;
  const int gil_;
  bool collecting_ = false;
  Object* type_ = nullptr;
  Object* value_ = nullptr;
  Object* traceback_ = nullptr;
};

std::string Text(const Api& api, Object* code, const char* attribute) {
  Object* text = api.attribute(code, attribute);
  Object* bytes = text != nullptr ? api.encode(text) : nullptr;
  std::string result = bytes != nullptr ? api.characters_of(bytes) : "";
  api.release(bytes);
  api.release(text);
  return result;
}

// A code object and a line in it, for each frame.
using Lines = std::vector<std::pair<Object*, int>>;

// The code objects are borrowed from frames that are running.
Lines ReadLines(const Api& api, void* thread_state) {
  Lines lines;
  lines.reserve(kMostFrames);
  Object* frame = api.innermost_frame(thread_state);
  while (frame != nullptr && lines.size() < kMostFrames) {
    lines.emplace_back(api.code_of(frame), api.line_of(frame));
    api.release(lines.back().first);
    api.release(std::exchange(frame, api.caller_of(frame)));
  }
  api.release(frame);
  return lines;
}

const PythonStack* Intern(const Api& api, const Lines& lines) {
  // Some builds of Python have no GIL.
  static constinit SpinLock lock;
  static auto& stacks = *new std::map<Lines, PythonStack>;
  {
    const std::lock_guard guard(lock);
    if (const auto known = stacks.find(lines); known != stacks.end()) return &known->second;
  }
  PythonStack stack;
  for (const auto& [code, line] : lines) {
    api.hold(code);  // so that no other gets its address
    stack.frames.push_back(
        {.module = PythonModule(Text(api, code, "co_name"), Text(api, code, "co_filename")),
         .offset = static_cast<std::uint64_t>(std::max(line, 0))});
  }
  const std::lock_guard guard(lock);
  return &stacks.try_emplace(lines, std::move(stack)).first->second;
}

// NumPy keeps the memory of small arrays for the next ones. This is its PyDataMem_Handler.
struct NumpyHandler {
  char name_and_version[128];
  void* context_and_allocators[4];
  void (*free)(void* context, void* block, std::size_t size);
};

decltype(NumpyHandler::free) free_to_cache = nullptr;

void FreeArray(void* context, void* block, std::size_t size) {
  bool is_known = false;
  {
    const Unobserved unobserved;
    is_known = ProgramHeap().FindKnown(reinterpret_cast<Word>(block)).has_value();
  }
  is_known ? std::free(block) : free_to_cache(context, block, size);
}

// Makes NumPy really free those that MPI has used. False if it is not loaded yet.
bool WatchNumpyFrees(const Api& api) {
  // Places in its table of functions, which only grows. The handlers came with 1.22.
  constexpr int kFeatureVersion = 211, kDefaultHandler = 306;
  constexpr unsigned kWithHandlers = 0xf;
  Object* module = api.item(api.modules(), "numpy._core._multiarray_umath");
  if (module == nullptr) module = api.item(api.modules(), "numpy.core._multiarray_umath");
  Object* const capsule = module != nullptr ? api.attribute(module, "_ARRAY_API") : nullptr;
  auto* const table =
      static_cast<void**>(capsule != nullptr ? api.pointer_in(capsule, nullptr) : nullptr);
  api.release(capsule);
  if (table == nullptr) return false;
  if (reinterpret_cast<unsigned (*)()>(table[kFeatureVersion])() < kWithHandlers) return true;
  Object* const handle = *static_cast<Object**>(table[kDefaultHandler]);
  auto* const handler = static_cast<NumpyHandler*>(
      handle != nullptr ? api.pointer_in(handle, "mem_handler") : nullptr);
  if (handler != nullptr) free_to_cache = std::exchange(handler->free, FreeArray);
  return handler != nullptr;
}

const PythonStack* ReadStack(const Api& api, PythonScope::Gil gil) {
  // An interpreter that is shutting down counts as uninitialised.
  void* thread_state = api.is_initialized() != 0 ? api.this_thread_state() : nullptr;
  if (thread_state == nullptr) return nullptr;
  if (gil == PythonScope::Gil::kIfHeld && api.holds_gil() == 0) return nullptr;
  const GilScope scope(api);
  const Lines lines = ReadLines(api, thread_state);
  static constinit std::atomic<bool> watches_numpy = false;
  if (Recording::Current() != nullptr && !watches_numpy.exchange(true))
    watches_numpy = WatchNumpyFrees(api);
  return lines.empty() ? nullptr : Intern(api, lines);
}

bool IsInNumpy(Word address) {
  static constinit SpinLock lock;
  static auto& answers = *new std::map<Word, bool>;
  {
    const std::lock_guard guard(lock);
    if (const auto known = answers.find(address); known != answers.end()) return known->second;
  }
  const std::string path = FindModule(address).value_or(Module{}).path;
  const std::lock_guard guard(lock);
  return answers[address] = path.find("/_multiarray_umath.") != std::string::npos;
}

}  // namespace

const bool kHasPython = kPython.has_value();

Stack* WithPythonFramesIfOfNumpy(Stack* allocation) {
  if (!kPython || !IsInNumpy(allocation->return_addresses.front())) return allocation;
  const PythonStack* python = ReadStack(*kPython, PythonScope::Gil::kAwait);
  return python != nullptr ? WithPythonFrames(allocation, python) : allocation;
}

PythonScope::PythonScope(Gil gil) {
  const Unobserved unobserved;
  outer_ = std::exchange(StackCache::OfThisThread().python,
                         kPython ? ReadStack(*kPython, gil) : nullptr);
}

Stack* WithPythonFrames(const Stack* native, const PythonStack* python) {
  static const Range kInterpreter =
      kPython ? ModuleRange(reinterpret_cast<Word>(kPython->line_of)) : Range{};
  static constinit SpinLock lock;
  static auto& stacks = *new std::map<std::pair<const Stack*, const PythonStack*>, Stack>;
  const std::lock_guard guard(lock);
  const auto [place, added] = stacks.try_emplace({native, python});
  if (added) {
    const std::vector<Word>& addresses = native->return_addresses;
    const auto interpreter = std::ranges::find_if(
        addresses, [](Word address) { return kInterpreter.Contains(address); });
    place->second = {.return_addresses = {addresses.begin(), interpreter}, .python = python};
  }
  return &place->second;
}

}  // namespace rmacheck::recorder
