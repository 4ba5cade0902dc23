#include "mpilib/mpi/operators.h"

#include "mpilib/core/arithmetic.h"
#include "recorder/mpi/handles/basic_types.h"

namespace rmacheck::mpilib {

void PredefineOperators(Handles& handles) {
  for (const auto& [raw, reduction] : recorder::PredefinedOperators()) {
    if (raw != MPI_OP_NULL) handles.Predefine(raw, std::make_shared<Operator>(Operator{reduction}));
  }
}

void Operator::RequireFor(const Buffer& buffer) const {
  if (function != nullptr || buffer.size() == 0) return;
  Require(reduction != Reduction::kReplace && reduction != Reduction::kNoOp &&
              CanReduce(reduction, buffer.type->layout.basic),
          MPI_ERR_OP);
}

void Operator::Apply(const Buffer& shape, std::string_view in, Bytes& inout) const {
  if (inout.empty() || shape.size() == 0) return;
  if (function == nullptr) return Reduce(reduction, shape.type->layout.basic, in, inout);
  // The user's function gets both in the datatype's own layout.
  Buffer sides[] = {shape, shape};
  Count count = std::ssize(inout) / shape.type->layout.size;
  const ByteSet reach = shape.type->layout.Select(0, count);
  constexpr Count kAlignment = alignof(std::max_align_t);
  const Count first = reach.begin() & -kAlignment;
  std::vector<char> room[2];
  for (int side = 0; side < 2; ++side) {
    room[side].resize(reach.end() - first + std::abs(shape.type->layout.extent));
    sides[side].rank = this_rank;
    sides[side].count = count;
    sides[side].address = static_cast<Count>(ToWord(room[side].data())) - first;
    sides[side].Write(side == 0 ? in : inout);
  }
  MPI_Datatype type = shape.raw_type;
  function(FromWord<void*>(sides[0].address), FromWord<void*>(sides[1].address), &count, &type);
  inout = sides[1].Read();
}

namespace {

void Create(Call&, decltype(Operator::function) function, int commutes, Slot<Operator> created) {
  Require(function != nullptr);
  created.Set(
      std::make_shared<Operator>(Operator{.function = function, .commutes = commutes != 0}));
}

void Free(Call&, Slot<Operator> op) { op.Free(); }
void Commutes(Call&, const Ptr<Operator>& op, int& commutes) { commutes = op->commutes; }

void ReduceLocal(Call& call, const void* in, BufferArguments inout, const Ptr<Operator>& op) {
  const Buffer target(call, inout);
  op->RequireFor(target);
  Bytes bytes = target.Read();
  op->Apply(target, Buffer(call, {in, inout.count, inout.type}).Read(), bytes);
  target.Write(bytes);
}

const Functions kFunctions{SERVE_C(MPI_Op_create, Create), SERVE(MPI_Op_free, Free),
                           SERVE(MPI_Op_commutative, Commutes),
                           SERVE_C(MPI_Reduce_local, ReduceLocal)};

}  // namespace

}  // namespace rmacheck::mpilib
