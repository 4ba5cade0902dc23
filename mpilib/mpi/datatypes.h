// Datatypes, and the buffers that they describe.
#pragma once

#include "mpilib/mpi/call.h"
#include "traces/layout/datatype.h"

namespace rmacheck::mpilib {

struct Type {
  using Raw = MPI_Datatype;
  static constexpr int kError = MPI_ERR_TYPE;
  static Raw Null() { return MPI_DATATYPE_NULL; }

  // Calls visit(basic type, count) for the elements of `count` of these, in order, until it returns
  // false. A pair is two elements.
  bool ForEachBasic(Count count, const std::function<bool(Handle, Count)>& visit) const;
  [[nodiscard]] Count Elements() const;

  Datatype layout;
  bool committed = false;
  std::optional<Raw> permanent;  // the handle of one that is never freed
  std::string_view name;         // of a predefined one
  // As MPI_Type_get_contents gives them.
  int combiner = MPI_COMBINER_NAMED;
  std::vector<Count> integers;
  std::vector<Count> addresses;
  std::vector<Ptr<Type>> types;
};

// The handle has to be freed unless the type is permanent.
MPI_Datatype HandleOf(Call& call, const Ptr<Type>& type);

// In the memory of one rank.
struct Buffer {
  Buffer() = default;
  Buffer(Call& call, BufferArguments arguments);

  [[nodiscard]] Count size() const { return type != nullptr ? count * type->layout.size : 0; }
  // The next `blocks` buffers like it lie before the result.
  [[nodiscard]] Buffer Skipping(Count blocks) const;
  [[nodiscard]] Bytes Read() const;
  // It takes as much as it has room for, and then throws if that was not all.
  void Write(std::string_view bytes) const;

  Rank rank = 0;
  std::int64_t address = 0;
  Count count = 0;
  Ptr<Type> type;
  MPI_Datatype raw_type{};
};

// Between the machine's own representation and "external32", in which some types are shorter.
Count ExternalSize(const Type& type, Count count);
Bytes ToExternal(const Type& type, Count count, std::string_view native);
Bytes FromExternal(const Type& type, Count count, std::string_view external);

}  // namespace rmacheck::mpilib
