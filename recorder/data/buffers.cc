#include "recorder/data/buffers.h"

#include <stdexcept>

#include "traces/basic_type.h"

namespace rmacheck::recorder {
namespace {

const char* At(std::int64_t address) { return reinterpret_cast<const char*>(address); }

}  // namespace

void Buffers::FollowDatatypes(const Event& event) {
  if (event.op == Op::kTypeFree) types_.erase(event.object);
  if (FamilyOf(event.op) != Family::kDatatype) return;
  try {
    types_[event.created] = BuildDatatype(
        event, [this](Handle member) -> const rmacheck::Datatype& { return TypeOf(member); });
  } catch (const std::exception&) {
    // Calls that use the type are left without data, and the checker says what is wrong with it.
    return;
  }
}

const rmacheck::Datatype& Buffers::TypeOf(Handle type) const {
  return IsBasicType(type) ? PredefinedDatatype(type) : types_.at(type);
}

ByteSet Buffers::Select(std::int64_t address, std::int64_t count, Handle type) const {
  return count > 0 ? TypeOf(type).Select(address, count) : ByteSet();
}

bool Buffers::Gather(const ByteSet& bytes, std::string& data) const {
  const bool plain = blocks_.IsPlain(HullOf(bytes));
  bool whole = true;
  data.reserve(bytes.size());
  bytes.ForEachRun([&](ByteRange run) {
    const std::size_t size = run.end - run.begin;
    if (plain) {
      data.append(At(run.begin), size);
    } else if (whole) {
      data.resize(data.size() + size);
      whole = blocks_.Read(run.begin, &data[data.size() - size], size);
    }
  });
  return whole;
}

bool Buffers::Holds(const ByteSet& bytes, std::string_view data) const {
  if (bytes.contiguous() && blocks_.IsPlain(HullOf(bytes))) {
    return std::string_view(At(bytes.begin()), bytes.size()) == data;
  }
  std::string now;
  return Gather(bytes, now) && now == data;
}

std::optional<std::int64_t> Buffers::ValueOf(const ByteSet& bytes) const {
  if (!bytes.contiguous() || bytes.size() > kMaxValueBytes) return std::nullopt;
  return ReadValue(blocks_, bytes.begin(), bytes.size());
}

}  // namespace rmacheck::recorder
