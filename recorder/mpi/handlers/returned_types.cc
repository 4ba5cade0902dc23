// Datatypes that the library hands out, and that the program has to free.
#include <string>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

// Writes the making of a copy of `type`. One that the program has freed is built anew.
Handle WriteCopy(Call& call, const Datatype& type) {
  Event copy{.op = Op::kTypeDup, .type = type.constructor.created};
  std::vector<Handle> temporaries;
  if (type.freed) {
    copy = type.constructor;
    std::vector<Handle> members;
    for (const auto& member : type.members) {
      if (member == nullptr) continue;
      members.push_back(member->freed ? temporaries.emplace_back(WriteCopy(call, *member))
                                      : member->constructor.created);
    }
    if (copy.op == Op::kTypeStruct) {
      auto details = std::make_shared<Details>(copy.more());
      details->handles = std::move(members);
      copy.details = std::move(details);
    } else {
      copy.type = members.front();
    }
  }
  copy.created = call.objects.NewNumber();
  call.Write(copy);
  for (const Handle temporary : temporaries) call.Write({.op = Op::kTypeFree, .object = temporary});
  return copy.created;
}

bool SelectSameBytes(const Layout& a, const Layout& b) {
  return a.size == b.size && (a.size == 0 || (a.true_lower_bound == b.true_lower_bound &&
                                              a.true_extent == b.true_extent));
}

// `variable` has received what should be one of `originals`.
void Adopt(Call& call, const Type* variable,
           std::initializer_list<std::shared_ptr<Datatype>> originals) {
  const Datatypes::Entry* entry = call.objects.datatypes.Find(*variable);
  if (entry != nullptr && entry->predefined) return;
  const Layout layout = Layout::Of(*variable);
  for (const auto& original : originals) {
    if (original == nullptr || !SelectSameBytes(original->layout, layout)) continue;
    const Handle copy = WriteCopy(call, *original);
    call.Write({.op = Op::kTypeCommit, .object = copy});
    call.objects.datatypes.AddReference(variable, copy, original);
    return;
  }
  call.WriteUnmodelled(std::string(call.row.name) + " returned a datatype of unknown layout");
}

std::int64_t CountMembers(Type type) {
  int combiner = 0;
  // The older function refuses types that were made with large counts.
  using LargeEnvelope = int (*)(Type, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
  if (const auto envelope =
          reinterpret_cast<LargeEnvelope>(kFunction<"PMPI_Type_get_envelope_c">)) {
    MPI_Count integers = 0, addresses = 0, counts = 0, members = 0;
    envelope(type, &integers, &addresses, &counts, &members, &combiner);
    return members;
  }
  int integers = 0, addresses = 0, members = 0;
  PMPI(Type_get_envelope)(type, &integers, &addresses, &members, &combiner);
  return members;
}

}  // namespace

void TypeGetContents(Call& call, Type type) {
  const std::shared_ptr<Datatype> parent = call.Type(type).state;
  if (!call.Forward()) return;
  const Type* members = call.LastArgument<Type*>();
  const std::int64_t count = CountMembers(type);
  for (std::int64_t i = 0; i < count; ++i) {
    const bool as_made = count == std::ssize(parent->members);
    if (as_made && parent->members[i] == nullptr) continue;
    // What MPI_File_get_view returns may be a wrapper around the type that it stands for.
    Adopt(call, &members[i], {as_made ? parent->members[i] : nullptr, parent});
  }
}

void FileGetView(Call& call, MPI_File file, MPI_Offset*, Type* etype, Type* filetype) {
  const File& state = call.File(file).state;
  if (!call.Forward()) return;
  Adopt(call, etype, {state.etype});
  Adopt(call, filetype, {state.filetype});
}

}  // namespace rmacheck::recorder::handlers
