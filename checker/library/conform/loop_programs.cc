// Programs that create and free one kind of object, again and again.
#include <numeric>

#include "checker/library/conform/shapes.h"
#include "traces/basic_type.h"

namespace rmacheck::conform {
namespace {

enum class Object : std::uint8_t {
  kDatatype,
  kDuplicate,
  kGroup,
  kIntercomm,
  kWindow,
  kAllocated,
  kDynamic,
  kFile,
};

const std::vector<std::string>& ObjectNames() {
  static const std::vector<std::string> kNames = {
      "datatype", "duplicate communicator", "communicator of a group", "intercommunicator",
      "window",   "allocated window",       "dynamic window",          "file"};
  return kNames;
}

constexpr std::int64_t kRepeats = 64;
// More than MPICH can have at once.
constexpr std::int64_t kCommunicatorRepeats = 2100;

void AddIntercomms(Builder& builder, Handle handle) {
  for (Rank rank = 0; rank < builder.ranks() / 2 * 2; ++rank) {
    builder.Add(rank, {.op = Op::kIntercommCreate,
                       .object = kCommSelf,
                       .created = handle + rank / 2,
                       .details = Share({.group = {rank}, .remote_group = {rank ^ 1}})});
  }
  for (Rank rank = 0; rank < builder.ranks() / 2 * 2; ++rank) {
    builder.Add(rank, {.op = Op::kCommFree, .object = handle + rank / 2});
  }
}

}  // namespace

Program GenerateLoop(const Target& target, Chooser& choose) {
  const auto object = static_cast<Object>(choose.Kind("object", ObjectNames()));
  Builder builder(target.ranks);
  const Handle handle = builder.NewHandle();
  const auto pair = [&](Event create, Op free) {
    create.object = kCommWorld;
    create.created = handle;
    builder.AddEverywhere(create);
    builder.AddEverywhere({.op = free, .object = handle});
  };
  Details everyone{.group = std::vector<std::int64_t>(target.ranks)};
  std::iota(everyone.group.begin(), everyone.group.end(), 0);
  switch (object) {
    case Object::kDatatype:
      for (Rank rank = 0; rank < target.ranks; ++rank)
        LayOut(builder, rank, Shape::kSubarray, kFirstBasicType, 6);
      builder.FreeTypes();
      break;
    case Object::kDuplicate:
      pair({.op = Op::kCommDup}, Op::kCommFree);
      break;
    case Object::kGroup:
      pair({.op = Op::kCommCreateGroup, .details = Share(everyone)}, Op::kCommFree);
      break;
    case Object::kIntercomm:
      AddIntercomms(builder, handle);
      break;
    case Object::kWindow:
      pair({.op = Op::kWinCreate, .address = kMemoryStart, .size = 64, .unit = 1}, Op::kWinFree);
      break;
    case Object::kAllocated:
      pair({.op = Op::kWinAllocate, .address = kLibraryMemoryStart, .size = 64, .unit = 1},
           Op::kWinFree);
      break;
    case Object::kDynamic:
      pair({.op = Op::kWinCreateDynamic, .unit = 1}, Op::kWinFree);
      break;
    case Object::kFile:
      pair({.op = Op::kFileOpen, .flags = flag::kCreate, .details = Share({.text = "conform.dat"})},
           Op::kFileClose);
  }
  Program program = std::move(builder).Take();
  program.repeats = object == Object::kDuplicate ? kCommunicatorRepeats : kRepeats;
  return program;
}

std::vector<Recipe> AllLoops() {
  std::vector<Recipe> recipes;
  recipes.reserve(ObjectNames().size());
  for (int index = 0; index < std::ssize(ObjectNames()); ++index) {
    recipes.push_back({Subject::kLoops, {{"object", {index}}}});
  }
  return recipes;
}

}  // namespace rmacheck::conform
