// Conversions between the handles of C and of Fortran. The real library's Fortran bindings run
// above this library, and need only these besides.
#include <algorithm>
#include <cstring>
#include <span>

#include "mpilib/mpi/call.h"

namespace rmacheck::mpilib {

namespace {

void StatusToFortran(Call&, const MPI_Status& status, MPI_Fint& integers) {
  std::memcpy(&integers, &status, sizeof status);
}
void StatusFromFortran(Call&, const MPI_Fint& integers, MPI_Status& status) {
  std::memcpy(&status, &integers, sizeof status);
}

// The predefined handles of one kind, by their numbers in Open MPI's mpif.h. MPICH's are their own
// numbers, and it needs functions only for files.
using Names = std::span<const std::string_view>;

#ifdef OPEN_MPI
constexpr std::string_view kComm[] = {"mpi_comm_world", "mpi_comm_self", "mpi_comm_null"};
constexpr std::string_view kGroup[] = {"mpi_group_null", "mpi_group_empty"};
constexpr std::string_view kInfo[] = {"mpi_info_null", "mpi_info_env"};
constexpr std::string_view kWin[] = {"mpi_win_null"};
constexpr std::string_view kFile[] = {"mpi_file_null"};
constexpr std::string_view kRequest[] = {"request_null"};
constexpr std::string_view kMessage[] = {"message_null", "message_no_proc"};
constexpr std::string_view kErrhandler[] = {"mpi_errhandler_null", "mpi_errors_are_fatal",
                                            "mpi_errors_return"};
constexpr std::string_view kOp[] = {
    "mpi_op_null", "mpi_op_max",    "mpi_op_min",    "mpi_op_sum",     "mpi_op_prod",
    "mpi_op_land", "mpi_op_band",   "mpi_op_lor",    "mpi_op_bor",     "mpi_op_lxor",
    "mpi_op_bxor", "mpi_op_maxloc", "mpi_op_minloc", "mpi_op_replace", "mpi_op_no_op"};
// clang-format off
constexpr std::string_view kType[] = {
    "mpi_datatype_null", "mpi_byte", "mpi_packed", "mpi_ub", "mpi_lb", "mpi_character",
    "mpi_logical", "mpi_integer", "mpi_integer1", "mpi_integer2", "mpi_integer4", "mpi_integer8",
    "mpi_integer16", "mpi_real", "mpi_real4", "mpi_real8", "mpi_real16", "mpi_dblprec",
    "mpi_cplex", "mpi_complex8", "mpi_complex16", "mpi_complex32", "mpi_dblcplex", "mpi_2real",
    "mpi_2dblprec", "mpi_2integer", "mpi_2cplex", "mpi_2dblcplex", "", "mpi_logical1",
    "mpi_logical2", "mpi_logical4", "mpi_logical8", "mpi_wchar", "mpi_char", "mpi_unsigned_char",
    "mpi_signed_char", "mpi_short", "mpi_unsigned_short", "mpi_int", "mpi_unsigned", "mpi_long",
    "mpi_unsigned_long", "mpi_long_long_int", "mpi_unsigned_long_long", "mpi_float", "mpi_double",
    "mpi_long_double", "mpi_float_int", "mpi_double_int", "mpi_longdbl_int", "mpi_long_int",
    "mpi_2int", "mpi_short_int", "mpi_cxx_bool", "mpi_cxx_cplex", "mpi_cxx_dblcplex",
    "mpi_cxx_ldblcplex", "mpi_int8_t", "mpi_uint8_t", "mpi_int16_t", "mpi_uint16_t",
    "mpi_int32_t", "mpi_uint32_t", "mpi_int64_t", "mpi_uint64_t", "mpi_aint", "mpi_offset",
    "mpi_c_bool", "mpi_c_float_complex", "mpi_c_double_complex", "mpi_c_long_double_complex",
    "mpi_count"};
// clang-format on
#else
constexpr Names kFile;
#endif

Word Predefined(std::string_view name) {
  return ToWord(FindMpiSymbol(("ompi_" + std::string(name)).c_str()));
}

// Looking a symbol up takes longer than most calls.
template <const auto& kNames>
const std::vector<Word>& PredefinedHandles() {
  static const std::vector<Word> handles = [] {
    std::vector<Word> all;
    for (const std::string_view name : kNames) all.push_back(Predefined(name));
    if (all.empty()) all.push_back(ToWord(MPI_FILE_NULL));
    return all;
  }();
  return handles;
}

template <const auto& kNames>
void ToFortran(Call& call, void* handle) {
  const int number = call.self.handles.NumberOf(ToWord(handle));
  const std::vector<Word>& predefined = PredefinedHandles<kNames>();
  call.result = number >= 0 ? Handles::kFirstFortranHandle + number
                            : std::ranges::find(predefined, ToWord(handle)) - predefined.begin();
}

template <const auto& kNames>
void FromFortran(Call& call, int number) {
  const std::vector<Word>& predefined = PredefinedHandles<kNames>();
  call.result = number >= 0 && number < std::ssize(predefined)
                    ? predefined[number]
                    : call.self.handles.At(number - Handles::kFirstFortranHandle);
}

#define CONVERSIONS(kind)                               \
  AS(MPI_##kind##_c2f, int(void*), ToFortran<k##kind>), \
      AS(MPI_##kind##_f2c, int(int), FromFortran<k##kind>)

const Functions kFunctions{
#ifdef OPEN_MPI
    CONVERSIONS(Comm),
    CONVERSIONS(Group),
    CONVERSIONS(Info),
    CONVERSIONS(Win),
    CONVERSIONS(Request),
    CONVERSIONS(Message),
    CONVERSIONS(Errhandler),
    CONVERSIONS(Op),
    CONVERSIONS(Type),
#endif
    CONVERSIONS(File),
    ANY_TIME(MPI_Status_c2f, StatusToFortran),
    ANY_TIME(MPI_Status_f2c, StatusFromFortran)};

}  // namespace

}  // namespace rmacheck::mpilib
