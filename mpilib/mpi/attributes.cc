#include "mpilib/mpi/attributes.h"

#include <algorithm>

#include "mpilib/mpi/windows.h"

namespace rmacheck::mpilib {

namespace {

constexpr int kFirstKeyval = 100;

Keyval& KeyvalOf(Call& call, int key) {
  Require(key >= kFirstKeyval && key - kFirstKeyval < std::ssize(call.self.keyvals),
          MPI_ERR_KEYVAL);
  return call.self.keyvals[key - kFirstKeyval];
}

// It tells MPICH's proxies that the value is an address-sized integer.
constexpr Word kAddressSized = 1;

void Delete(Call& call, Word handle, Labelled& object, int key) {
  const auto found = std::ranges::find(object.attributes, key, &std::pair<int, void*>::first);
  if (found == object.attributes.end()) return;
  const Keyval keyval = KeyvalOf(call, key);
  const Word value = ToWord(found->second), extra = ToWord(keyval.extra);
  if (keyval.remove != nullptr) {
    const int code = keyval.remove_proxy != nullptr
                         ? keyval.remove_proxy(ToWord(keyval.remove), handle, key, kAddressSized,
                                               value, extra, 0, 0)
                         : keyval.remove(handle, key, value, extra, 0, 0, 0, 0);
    Require(code == MPI_SUCCESS, code);
  }
  std::erase_if(object.attributes, [&](const auto& each) { return each.first == key; });
}

}  // namespace

void CopyAttributes(Call& call, Word handle, const Labelled& from, Labelled& to) {
  for (const auto& [key, value] : std::vector(from.attributes)) {
    const Keyval keyval = KeyvalOf(call, key);
    if (keyval.copy == nullptr) continue;
    void* copy = nullptr;
    int copied = 0;
    const Word extra = ToWord(keyval.extra);
    const int code =
        keyval.copy_proxy != nullptr
            ? keyval.copy_proxy(ToWord(keyval.copy), handle, key, extra, kAddressSized,
                                ToWord(value), ToWord(&copy), ToWord(&copied))
            : keyval.copy(handle, key, extra, ToWord(value), ToWord(&copy), ToWord(&copied), 0, 0);
    Require(code == MPI_SUCCESS, code);
    if (copied != 0) to.attributes.emplace_back(key, copy);
  }
}

void DeleteAttributes(Call& call, Word handle, Labelled& object) {
  while (!object.attributes.empty()) Delete(call, handle, object, object.attributes.back().first);
}

namespace {

template <typename T>
Labelled& LabelOf(Call& call, typename T::Raw raw) {
  const Ptr<T> object = call.Find<T>(raw);
  if constexpr (std::is_same_v<T, Type>) {
    return call.self.type_labels.try_emplace(object, Labelled{std::string(object->name)})
        .first->second;
  } else {
    return *object;
  }
}

// The address of its value, as C is given it.
std::optional<void*> PredefinedOf(Call& call, const Comm&, int key) {
  static int largest_tag = kLargestTag, nobody = MPI_PROC_NULL, anybody = MPI_ANY_SOURCE, yes = 1,
             first = 0, ranks = 0;
  ranks = job->scheduler.ranks();
  const std::pair<int, int*> values[] = {{MPI_TAG_UB, &largest_tag},
                                         {MPI_HOST, &nobody},
                                         {MPI_IO, &anybody},
                                         {MPI_WTIME_IS_GLOBAL, &yes},
                                         {MPI_APPNUM, &first},
                                         {MPI_UNIVERSE_SIZE, &ranks},
                                         {MPI_LASTUSEDCODE, &call.self.last_error_code}};
  const auto* const found = std::ranges::find(values, key, &std::pair<int, int*>::first);
  return found != std::end(values) ? std::optional<void*>(found->second) : std::nullopt;
}

std::optional<void*> PredefinedOf(Call&, Win& win, int key) {
  const std::pair<int, void*> values[] = {{MPI_WIN_BASE, FromWord<void*>(win.own().base)},
                                          {MPI_WIN_SIZE, &win.size},
                                          {MPI_WIN_DISP_UNIT, &win.unit},
                                          {MPI_WIN_CREATE_FLAVOR, &win.flavour},
                                          {MPI_WIN_MODEL, &win.model}};
  const auto* const found = std::ranges::find(values, key, &std::pair<int, void*>::first);
  return found != std::end(values) ? std::optional(found->second) : std::nullopt;
}

std::optional<void*> PredefinedOf(Call&, const Type&, int) { return std::nullopt; }

template <typename T>
void Get(Call& call, typename T::Raw raw, int key, void*& value, int& found) {
  std::optional<void*> known = PredefinedOf(call, *call.Find<T>(raw), key);
  if (!known) KeyvalOf(call, key);
  for (const auto& [its_key, its_value] : LabelOf<T>(call, raw).attributes) {
    if (its_key == key) known = its_value;
  }
  found = known.has_value();
  if (known) value = *known;
}

// MPICH's Fortran bindings have the next key for each predefined one, and want the value itself.
template <typename T>
void GetForFortran(Call& call, typename T::Raw raw, int key, void*& value, int& found) {
  const std::optional<void*> known = PredefinedOf(call, *call.Find<T>(raw), key - 1);
  if (!known) return Get<T>(call, raw, key, value, found);
  found = 1;
  value = key - 1 == MPI_WIN_BASE
              ? *known
              : FromWord<void*>(key - 1 == MPI_WIN_SIZE ? *static_cast<MPI_Aint*>(*known)
                                                        : *static_cast<int*>(*known));
}

template <typename T>
void Set(Call& call, typename T::Raw raw, int key, void* value) {
  Labelled& object = LabelOf<T>(call, raw);
  KeyvalOf(call, key);
  Delete(call, ToWord(raw), object, key);
  object.attributes.emplace_back(key, value);
}

template <typename T>
void Unset(Call& call, typename T::Raw raw, int key) {
  Labelled& object = LabelOf<T>(call, raw);
  KeyvalOf(call, key);
  Delete(call, ToWord(raw), object, key);
}

template <typename T>
void SetName(Call& call, typename T::Raw raw, const char* name) {
  Labelled& object = LabelOf<T>(call, raw);
  Require(name != nullptr);
  object.name = std::string_view(name).substr(0, MPI_MAX_OBJECT_NAME - 1);
}

template <typename T>
void GetName(Call& call, typename T::Raw raw, char* name, int& length) {
  length = CopyText(LabelOf<T>(call, raw).name, name, MPI_MAX_OBJECT_NAME);
}

void CreateKeyval(Call& call, Keyval::Callback copy, Keyval::Callback remove, int& key,
                  void* extra) {
  key = kFirstKeyval + static_cast<int>(call.self.keyvals.size());
  call.self.keyvals.push_back({copy, remove, extra});
}

// Its callbacks stay, for the attributes that still have it.
void FreeKeyval(Call& call, int& key) {
  KeyvalOf(call, key);
  key = MPI_KEYVAL_INVALID;
}

void SetProxies(Call& call, int key, Keyval::Callback copy, Keyval::Callback remove) {
  KeyvalOf(call, key).copy_proxy = copy;
  KeyvalOf(call, key).remove_proxy = remove;
}

#define LABELLED(kind, Raw)                                                                      \
  SERVE(MPI_##kind##_get_attr, Get<kind>), SERVE(MPI_##kind##_set_attr, Set<kind>),              \
      SERVE(MPI_##kind##_delete_attr, Unset<kind>), SERVE(MPI_##kind##_set_name, SetName<kind>), \
      SERVE(MPI_##kind##_get_name, GetName<kind>),                                               \
      SERVE(MPI_##kind##_create_keyval, CreateKeyval),                                           \
      SERVE(MPI_##kind##_free_keyval, FreeKeyval),                                               \
      AS(MPII_##kind##_set_attr, int(Raw, int, void*), Set<kind>),                               \
      AS(MPII_##kind##_get_attr, int(Raw, int, void*, int*), GetForFortran<kind>)

const Functions kFunctions{LABELLED(Comm, MPI_Comm),
                           LABELLED(Win, MPI_Win),
                           LABELLED(Type, MPI_Datatype),
                           SERVE(MPI_Attr_get, Get<Comm>),
                           SERVE(MPI_Attr_put, Set<Comm>),
                           SERVE(MPI_Attr_delete, Unset<Comm>),
                           SERVE(MPI_Keyval_create, CreateKeyval),
                           SERVE(MPI_Keyval_free, FreeKeyval),
                           AS(MPII_Keyval_set_proxy, int(int, void*, void*), SetProxies)};

}  // namespace

}  // namespace rmacheck::mpilib
