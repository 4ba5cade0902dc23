#include "recorder/mpi/table.h"

#include <tuple>
#include <type_traits>
#include <utility>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

// A qualified name finds these only where mpi.h does not declare the function.
namespace undeclared {
#define MODELLED(name, ...) extern struct Undeclared name;
#define HARMLESS(name, arguments)
#define UNMODELLED(name)
#define UNTOUCHED(name)
#include "recorder/calls.def"
}  // namespace undeclared
using namespace undeclared;  // NOLINT(google-global-names-in-headers): it takes a directive

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace rmacheck::recorder {
namespace {

// A library may be newer than the header that the recorder was built with.
template <typename Signature, auto kHandler>
struct Adapter {
  static_assert(std::is_same_v<Signature, Undeclared>, "a declared function must be modelled");

  static constexpr Row MakeRow(const char* name, std::string_view, Op, Form) {
    return {name, Treatment::kUnmodelled};
  }
};

// Gives the handler as many leading arguments as it takes, converted from their declared types. So
// one handler serves all forms of an operation, and the compiler checks it against each.
template <typename... Declared, typename... Taken, void (*kHandler)(Call&, Taken...)>
struct Adapter<int(Declared...), kHandler> {
  static void Record(Call& call) {
    [&]<std::size_t... kPositions>(std::index_sequence<kPositions...>) {
      kHandler(call, call.Argument<std::tuple_element_t<kPositions, std::tuple<Declared...>>>(
                         kPositions)...);
    }
    (std::index_sequence_for<Taken...>());
  }

  static constexpr Row MakeRow(const char* name, std::string_view arguments, Op op, Form form) {
    static_assert(sizeof...(Declared) <= kMostArguments);
    return {name, Treatment::kModelled, arguments, op, form, sizeof...(Declared), Record};
  }
};

}  // namespace

constinit const Row kRows[] = {
#define MODELLED(name, handler, op, form, arguments) \
  Adapter<decltype(::name), handlers::handler>::MakeRow(#name, arguments, Op::op, Form::form),
#define HARMLESS(name, arguments) {#name, Treatment::kHarmless, arguments},
#define UNMODELLED(name) {#name, Treatment::kUnmodelled},
#define UNTOUCHED(name)
#include "recorder/calls.def"
};

const int kRowCount = std::size(kRows);

}  // namespace rmacheck::recorder
