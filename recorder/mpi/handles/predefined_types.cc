#include "recorder/mpi/handles/predefined_types.h"

#include "recorder/mpi/handles/basic_types.h"
#include "recorder/process/settings.h"

namespace rmacheck::recorder {
namespace {

// MPI 4.1, "External Data Representation: external32", against 64-bit Linux.
bool HasSameSizeInExternal32(MPI_Datatype type) {
  const MPI_Datatype others[] = {MPI_LONG,     MPI_UNSIGNED_LONG, MPI_WCHAR,          MPI_SHORT_INT,
                                 MPI_LONG_INT, MPI_DOUBLE_INT,    MPI_LONG_DOUBLE_INT};
  return std::ranges::find(others, type) == std::end(others);
}

Datatypes::Entry* PredefineIfBasic(Datatypes& datatypes, MPI_Datatype type) {
  const auto handles = BasicTypeHandles();
  const auto found = std::ranges::find(handles, type);
  if (found == handles.end() || type == MPI_Datatype{}) return nullptr;
  const Handle number = kFirstBasicType + (found - handles.begin());
  return datatypes.Predefine(type, number,
                             std::make_shared<Datatype>(Datatype{
                                 .layout = Layout::Of(type),
                                 .same_size_in_external32 = HasSameSizeInExternal32(type),
                                 .constructor = {.flags = flag::kPredefined, .created = number}}));
}

}  // namespace

void PredefineBasicTypes(Datatypes& datatypes) {
  datatypes.Predefine(MPI_DATATYPE_NULL, kNullHandle, std::make_shared<Datatype>());
  datatypes.PredefineOnDemand(PredefineIfBasic);
  // This takes longer than a worker's run. Elsewhere MPI may not answer by the time of the demand.
  if (CurrentHost() != nullptr) return;
  for (const MPI_Datatype type : BasicTypeHandles()) datatypes.Find(type);
}

void DefineRareType(Objects& objects, EventLog& log, MPI_Datatype type) {
  const std::pair<MPI_Datatype, MPI_Datatype> nearest_types[] = {
#ifdef MPI_LOGICAL1
      {MPI_LOGICAL1, MPI_C_BOOL},           {MPI_LOGICAL2, MPI_INT16_T},
      {MPI_LOGICAL4, MPI_LOGICAL},          {MPI_LOGICAL8, MPI_INT64_T},
#endif
#ifdef MPI_INTEGER16
      {MPI_INTEGER16, MPI_INTEGER8},
#endif
#ifdef MPI_2COMPLEX
      {MPI_2COMPLEX, MPI_COMPLEX},          {MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX},
#endif
#ifdef MPIX_C_FLOAT16
      {MPIX_C_FLOAT16, MPI_INT16_T},
#endif
      {MPI_C_COMPLEX, MPI_C_FLOAT_COMPLEX}, {MPI_LONG_LONG_INT, MPI_LONG_LONG}};
  for (const auto& [rare, nearest] : nearest_types) {
    if (type == rare && type != MPI_Datatype{})
      return DefineByNearest(objects, log, type, {nearest});
  }
}

void DefineByNearest(Objects& objects, EventLog& log, MPI_Datatype type,
                     std::initializer_list<MPI_Datatype> candidates) {
  const Layout layout = Layout::Of(type);
  for (const MPI_Datatype candidate : candidates) {
    const Datatypes::Entry* nearest = objects.datatypes.Find(candidate);
    const MPI_Count size = nearest != nullptr ? nearest->state->layout.size : 0;
    if (size == 0 || layout.size % size != 0) continue;
    const Event constructor{.op = layout.size == size ? Op::kTypeDup : Op::kTypeContiguous,
                            .flags = flag::kPredefined,
                            .created = objects.NewNumber(),
                            .count = layout.size == size ? 0 : layout.size / size,
                            .type = nearest->number};
    log.Write(constructor);
    Datatypes::Entry& entry = objects.datatypes.Add(
        type, constructor.created,
        std::make_shared<Datatype>(Datatype{.layout = layout, .constructor = constructor}));
    entry.predefined = true;
    return;
  }
}

}  // namespace rmacheck::recorder
