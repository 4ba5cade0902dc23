// Packing, and the representation "external32".
#include <algorithm>
#include <cstring>

#include "mpilib/mpi/datatypes.h"
#include "traces/basic_type.h"

namespace rmacheck::mpilib {

namespace {

// MPI 4.1, "External Data Representation: external32".
Count ExternalSizeOf(const BasicType& type) {
  if (type.name == "long" || type.name == "unsigned_long") return 4;
  return type.name == "wchar" ? 2 : type.size;
}

// Little-endian numbers of `from` bytes become big-endian ones of `to` bytes, or the reverse.
Bytes Convert(const Type& type, Count count, std::string_view in, bool outwards) {
  Bytes out;
  type.ForEachBasic(count, [&](Handle basic, Count elements) {
    const BasicType& element = BasicTypeOf(basic);
    const int parts = element.type_class == TypeClass::kComplex ? 2 : 1;
    const Count native = element.size / parts, external = ExternalSizeOf(element) / parts;
    for (Count left = elements * parts; left > 0; --left) {
      if (std::ssize(in) < (outwards ? native : external)) return false;
      Bytes number(in.substr(0, outwards ? native : external));
      in.remove_prefix(number.size());
      if (!outwards) std::ranges::reverse(number);
      const bool negative = element.type_class == TypeClass::kSigned && (number.back() & 0x80) != 0;
      number.resize(outwards ? external : native, negative ? '\xff' : '\0');
      if (outwards) std::ranges::reverse(number);
      out += number;
    }
    return true;
  });
  return out;
}

}  // namespace

Count ExternalSize(const Type& type, Count count) {
  Count size = 0;
  type.ForEachBasic(1, [&](Handle basic, Count elements) {
    size += elements * ExternalSizeOf(BasicTypeOf(basic));
    return true;
  });
  return size * count;
}

Bytes ToExternal(const Type& type, Count count, std::string_view native) {
  return Convert(type, count, native, true);
}
Bytes FromExternal(const Type& type, Count count, std::string_view external) {
  return Convert(type, count, external, false);
}

namespace {

// The next `size` bytes of a packed buffer.
char* Advance(const void* packed, Count room, Output position, Count size) {
  const Count start = position.Get();
  Require(start >= 0 && (packed != nullptr || size == 0));
  Require(size <= room - start, MPI_ERR_TRUNCATE);
  position.Set(start + size);
  return static_cast<char*>(const_cast<void*>(packed)) + start;
}

void Pack(Call& call, BufferArguments in, void* packed, Count room, Output position) {
  const Bytes bytes = Buffer(call, in).Read();
  std::ranges::copy(bytes, Advance(packed, room, position, std::ssize(bytes)));
}

void Unpack(Call& call, const void* packed, Count room, Output position, BufferArguments out) {
  const Buffer buffer(call, out);
  const Count size = room > 0 ? buffer.size() : 0;
  buffer.Write({Advance(packed, room, position, size), static_cast<std::size_t>(size)});
}

void PackSize(Call&, Count count, const Ptr<Type>& type, MPI_Comm, Output size) {
  Require(count >= 0, MPI_ERR_COUNT);
  size.Set(count * type->layout.size);
}

void PackExternal(Call& call, const char*, BufferArguments in, void* packed, Count room,
                  Output position) {
  const Buffer buffer(call, in);
  if (buffer.size() == 0) return;
  const Bytes bytes = ToExternal(*buffer.type, buffer.count, buffer.Read());
  std::ranges::copy(bytes, Advance(packed, room, position, std::ssize(bytes)));
}

void UnpackExternal(Call& call, const char*, const void* packed, Count room, Output position,
                    BufferArguments out) {
  const Buffer buffer(call, out);
  if (buffer.size() == 0) return;
  const Count size = ExternalSize(*buffer.type, buffer.count);
  buffer.Write(
      FromExternal(*buffer.type, buffer.count,
                   {Advance(packed, room, position, size), static_cast<std::size_t>(size)}));
}

void PackExternalSize(Call&, const char*, Count count, const Ptr<Type>& type, Output size) {
  Require(count >= 0, MPI_ERR_COUNT);
  size.Set(ExternalSize(*type, count));
}

const Functions kFunctions{SERVE_C(MPI_Pack, Pack),
                           SERVE_C(MPI_Unpack, Unpack),
                           SERVE_C(MPI_Pack_size, PackSize),
                           SERVE_C(MPI_Pack_external, PackExternal),
                           SERVE_C(MPI_Unpack_external, UnpackExternal),
                           SERVE_C(MPI_Pack_external_size, PackExternalSize)};

}  // namespace

}  // namespace rmacheck::mpilib
