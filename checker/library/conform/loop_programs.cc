// Programs that create and free one kind of object, again and again.
#include <algorithm>

#include "checker/library/conform/shapes.h"
#include "traces/basic_type.h"

namespace rmacheck::conform {
namespace {

// The calls that make and free one kind of object.
struct Loop {
  const char* name;
  Event create;
  Op free;
};

std::vector<Loop> Loops(Rank ranks) {
  return {{"datatype", {.op = Op::kTypeSubarray}, Op::kTypeFree},
          {"duplicate communicator", {.op = Op::kCommDup}, Op::kCommFree},
          {"communicator of a group",
           {.op = Op::kCommCreateGroup, .details = Share({.group = AllRanks(ranks)})},
           Op::kCommFree},
          {"intercommunicator", {.op = Op::kIntercommCreate}, Op::kCommFree},
          {"window",
           {.op = Op::kWinCreate, .address = kMemoryStart, .size = 64, .unit = 1},
           Op::kWinFree},
          {"allocated window",
           {.op = Op::kWinAllocate, .address = kLibraryMemoryStart, .size = 64, .unit = 1},
           Op::kWinFree},
          {"dynamic window", {.op = Op::kWinCreateDynamic, .unit = 1}, Op::kWinFree},
          {"file",
           {.op = Op::kFileOpen, .flags = flag::kCreate, .details = Share({.text = "conform.dat"})},
           Op::kFileClose}};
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
  const std::vector<Loop> loops = Loops(target.ranks);
  std::vector<std::string> names(loops.size());
  std::ranges::transform(loops, names.begin(), &Loop::name);
  Loop loop = loops[choose.Kind("object", names)];
  Builder builder(target.ranks);
  const Handle handle = builder.NewHandle();
  if (loop.create.op == Op::kTypeSubarray) {
    for (Rank rank = 0; rank < target.ranks; ++rank)
      LayOut(builder, rank, Shape::kSubarray, kFirstBasicType, 6);
    builder.FreeTypes();
  } else if (loop.create.op == Op::kIntercommCreate) {
    AddIntercomms(builder, handle);
  } else {
    loop.create.object = kCommWorld;
    loop.create.created = handle;
    builder.AddEverywhere(loop.create);
    builder.AddEverywhere({.op = loop.free, .object = handle});
  }
  Program program = std::move(builder).Take();
  program.repeats = loop.create.op == Op::kCommDup ? kCommunicatorRepeats : kRepeats;
  return program;
}

std::vector<Recipe> AllLoops() {
  std::vector<Recipe> recipes(Loops(0).size(), {Subject::kLoops});
  for (int index = 0; index < std::ssize(recipes); ++index)
    recipes[index].choices["object"] = {index};
  return recipes;
}

}  // namespace rmacheck::conform
