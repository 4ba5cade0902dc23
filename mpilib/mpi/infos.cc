#include "mpilib/mpi/infos.h"

#include <algorithm>
#include <cstring>

namespace rmacheck::mpilib {

const std::string* Info::Find(std::string_view key) const {
  const auto found = std::ranges::find(pairs, key, &decltype(pairs)::value_type::first);
  return found != pairs.end() ? &found->second : nullptr;
}

void Info::Set(const std::string& key, const std::string& value) {
  const auto found = std::ranges::find(pairs, key, &decltype(pairs)::value_type::first);
  (found != pairs.end() ? *found : pairs.emplace_back(key, "")).second = value;
}

int CopyText(std::string_view text, char* out, Count room) {
  Require(out != nullptr);
  const std::size_t length = text.copy(out, room - 1);
  out[length] = '\0';
  return static_cast<int>(length);
}

namespace {

std::string KeyOf(const char* key) {
  Require(key != nullptr && *key != '\0' && std::strlen(key) <= MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY);
  return key;
}

void Create(Call& call) { Slot<Info>(call, call.Last<MPI_Info*>()).Set(std::make_shared<Info>()); }
void Duplicate(Call&, const Ptr<Info>& info, Slot<Info> copy) {
  copy.Set(std::make_shared<Info>(*info));
}
void Free(Call&, Slot<Info> info) { info.Free(); }

void Set(Call&, const Ptr<Info>& info, const char* key, const char* value) {
  Require(value != nullptr && std::strlen(value) <= MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE);
  info->Set(KeyOf(key), value);
}

void Delete(Call&, const Ptr<Info>& info, const char* key) {
  const std::string name = KeyOf(key);
  Require(std::erase_if(info->pairs, [&](const auto& pair) { return pair.first == name; }) > 0,
          MPI_ERR_INFO_NOKEY);
}

void Get(Call&, const Ptr<Info>& info, const char* key, int length, char* out, int& found) {
  Require(length >= 0);
  const std::string* const value = info->Find(KeyOf(key));
  found = value != nullptr;
  if (value != nullptr) CopyText(*value, out, length + 1);
}

void GetString(Call&, const Ptr<Info>& info, const char* key, int& room, char* out, int& found) {
  const std::string* const value = info->Find(KeyOf(key));
  found = value != nullptr;
  if (value == nullptr) return;
  if (room > 0) CopyText(*value, out, room);
  room = static_cast<int>(value->size()) + 1;
}

void GetLength(Call&, const Ptr<Info>& info, const char* key, int& length, int& found) {
  const std::string* const value = info->Find(KeyOf(key));
  found = value != nullptr;
  if (value != nullptr) length = static_cast<int>(value->size());
}

void CountKeys(Call&, const Ptr<Info>& info, Output count) { count.Set(std::ssize(info->pairs)); }

void GetKey(Call&, const Ptr<Info>& info, int position, char* key) {
  Require(position >= 0 && position < std::ssize(info->pairs));
  CopyText(info->pairs[position].first, key, MPI_MAX_INFO_KEY + 1);
}

const Functions kFunctions{ANY_TIME(MPI_Info_create, Create),
                           ANY_TIME(MPI_Info_create_env, Create),
                           ANY_TIME(MPI_Info_dup, Duplicate),
                           ANY_TIME(MPI_Info_free, Free),
                           ANY_TIME(MPI_Info_set, Set),
                           ANY_TIME(MPI_Info_delete, Delete),
                           ANY_TIME(MPI_Info_get, Get),
                           ANY_TIME(MPI_Info_get_string, GetString),
                           ANY_TIME(MPI_Info_get_valuelen, GetLength),
                           ANY_TIME(MPI_Info_get_nkeys, CountKeys),
                           ANY_TIME(MPI_Info_get_nthkey, GetKey)};

}  // namespace

}  // namespace rmacheck::mpilib
