#include "recorder/mpi/handles/objects.h"

#include <numeric>

#include "recorder/mpi/handles/basic_types.h"
#include "recorder/mpi/handles/predefined_types.h"

namespace rmacheck::recorder {

Objects::Objects() {
  communicators.Predefine(MPI_COMM_NULL, kNullHandle);
  communicators.Predefine(MPI_COMM_WORLD, kCommWorld, DescribeCommunicator(MPI_COMM_WORLD));
  communicators.Predefine(MPI_COMM_SELF, kCommSelf, DescribeCommunicator(MPI_COMM_SELF));
  PredefineBasicTypes(datatypes);
  groups.Predefine(MPI_GROUP_NULL, kNullHandle);
  infos.Predefine(MPI_INFO_NULL, kNullHandle);
  windows.Predefine(MPI_WIN_NULL, kNullHandle);
  files.Predefine(MPI_FILE_NULL, kNullHandle);
  messages.Predefine(MPI_MESSAGE_NULL, kNullHandle);
  requests.Predefine(MPI_REQUEST_NULL, kNullHandle);

  for (const auto& [op, reduction] : PredefinedOperators())
    operators.Predefine(op, kNullHandle, reduction);
  int* tag_bound = nullptr;
  int found = 0;
  PMPI(Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &tag_bound, &found);
  if (found) largest_tag = *tag_bound;
}

Objects::Objects(Objects* program) {
  communicators.StandBehind(program->communicators);
  datatypes.StandBehind(program->datatypes);
  groups.StandBehind(program->groups);
  infos.StandBehind(program->infos);
  operators.StandBehind(program->operators);
  windows.StandBehind(program->windows);
  files.StandBehind(program->files);
  messages.StandBehind(program->messages);
  requests.Predefine(MPI_REQUEST_NULL, kNullHandle);
}

Communicator DescribeCommunicator(MPI_Comm comm) {
  Communicator result;
  int inter = 0;
  PMPI(Comm_test_inter)(comm, &inter);
  PMPI(Comm_rank)(comm, &result.rank);
  PMPI(Comm_size)(comm, &result.size);
  result.inter = inter != 0;
  result.peers = result.size;
  if (result.inter) PMPI(Comm_remote_size)(comm, &result.peers);
  return result;
}

std::vector<std::int64_t> WorldRanks(MPI_Group group) {
  int size = 0;
  PMPI(Group_size)(group, &size);
  if (size == 0) return {};
  std::vector<int> ranks(size);
  std::vector<int> world_ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  MPI_Group world;
  PMPI(Comm_group)(MPI_COMM_WORLD, &world);
  PMPI(Group_translate_ranks)(group, size, ranks.data(), world, world_ranks.data());
  PMPI(Group_free)(&world);
  return {world_ranks.begin(), world_ranks.end()};
}

std::vector<std::int64_t> MembersOf(MPI_Comm comm, bool remote) {
  MPI_Group group;
  (remote ? PMPI(Comm_remote_group) : PMPI(Comm_group))(comm, &group);
  std::vector<std::int64_t> members = WorldRanks(group);
  PMPI(Group_free)(&group);
  return members;
}

}  // namespace rmacheck::recorder
