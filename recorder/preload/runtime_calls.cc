// The calls of gfortran's and libstdc++'s runtimes that tell what their buffers hide: how much of a
// read the program has taken, and whether an OPEN has gone to the file's end.
#include <istream>
#include <utility>

#include "recorder/preload/forwarding.h"
#include "recorder/preload/loader.h"

namespace rmacheck::recorder {

// How each of libgfortran's parameter blocks begins.
struct Statement {
  std::int32_t flags;
  std::int32_t unit;
};

namespace {

// List-directed, with a format, on an internal unit, or with a namelist.
constexpr std::int32_t kFormatted = 1 << 7 | 1 << 12 | 1 << 14 | 1 << 15;

#define FUNCTION_FOR(Signature, name, origin)               \
  [&] {                                                     \
    static std::atomic<void*> next;                         \
    return reinterpret_cast<std::add_pointer_t<Signature>>( \
        FindNextFor(next, name, (origin).return_address));  \
  }()

// The intrinsics FNUM and FTELL.
int DescriptorOf(std::int32_t unit, Origin origin) {
  using Fnum = std::int32_t(std::int32_t*);
  return FUNCTION_FOR(Fnum, "_gfortran_fnum_i4", origin)(&unit);
}

std::int64_t PositionOf(std::int32_t unit, Origin origin) {
  using Ftell = std::int64_t(std::int32_t*);
  return FUNCTION_FOR(Ftell, "_gfortran_ftell", origin)(&unit);
}

Word Nothing() { return 0; }

void Tell(const Observer& recorder, const FileCall& call, Origin origin) {
  recorder.file_call(call, {reinterpret_cast<void*>(Nothing)}, origin);
}

struct StreamBuffer : std::streambuf {
  using std::streambuf::eback;
  using std::streambuf::gptr;
};

}  // namespace

RMACHECK_STAND_IN(void, _gfortran_st_open, (Statement * statement)) {
  const Origin origin = RMACHECK_ORIGIN();
  FortranOpen open;
  FortranOpen* const outer = std::exchange(fortran_open, &open);
  FUNCTION_FOR(void(Statement*), "_gfortran_st_open", origin)(statement);
  fortran_open = outer;
  const Observer* recorder = ProgramObserver();
  if (recorder != nullptr && open.has_opened && PositionOf(statement->unit, origin) > 0)
    Tell(*recorder,
         {.kind = FileCall::Kind::kSeek,
          .descriptor = DescriptorOf(statement->unit, origin),
          .flags = SEEK_END},
         origin);
}

RMACHECK_STAND_IN(void, _gfortran_st_read_done, (Statement * statement)) {
  const Origin origin = RMACHECK_ORIGIN();
  const auto [flags, unit] = *statement;
  FUNCTION_FOR(void(Statement*), "_gfortran_st_read_done", origin)(statement);
  const Observer* recorder = ProgramObserver();
  // On a formatted unit, FTELL would drop the record that is being read.
  if (recorder == nullptr || (flags & kFormatted) != 0 || file_shortcuts.filled_buffer == 0) return;
  const int descriptor = DescriptorOf(unit, origin);
  if (descriptor == file_shortcuts.filled_descriptor)
    Tell(*recorder,
         {.kind = FileCall::Kind::kConsumed,
          .descriptor = descriptor,
          .offset = PositionOf(unit, origin)},
         origin);
}

// std::istream::read
RMACHECK_STAND_IN(std::istream*, _ZNSi4readEPcl,
                  (std::istream * stream, char* bytes, std::streamsize size)) {
  const Origin origin = RMACHECK_ORIGIN();
  using Read = std::istream*(std::istream*, char*, std::streamsize);
  FUNCTION_FOR(Read, "_ZNSi4readEPcl", origin)(stream, bytes, size);
  const Observer* recorder = ProgramObserver();
  const auto* const filled = As<const char*>(file_shortcuts.filled_buffer);
  const std::streambuf* const buffer = stream->rdbuf();
  if (recorder == nullptr || filled == nullptr || buffer == nullptr) return stream;
  // A long read bypasses the buffer.
  const bool is_direct = bytes <= filled && filled < bytes + size;
  if (is_direct || (buffer->*&StreamBuffer::eback)() == filled) {
    Tell(*recorder,
         {.kind = FileCall::Kind::kConsumed,
          .descriptor = file_shortcuts.filled_descriptor,
          .size = (is_direct ? bytes + size : (buffer->*&StreamBuffer::gptr)()) - filled},
         origin);
  }
  return stream;
}

}  // namespace rmacheck::recorder
