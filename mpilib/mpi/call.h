// One call on its way from the program's arguments to the function that serves it. Such a function
// takes the leading arguments in the types that it wants, and throws an Error.
#pragma once

#include <functional>
#include <initializer_list>
#include <tuple>
#include <utility>

#include "mpilib/mpi/world.h"
#include "recorder/mpi/integers.h"

namespace rmacheck::mpilib {

using recorder::Integers;

struct Error {
  int code = MPI_ERR_OTHER;
};

inline void Require(bool holds, int code = MPI_ERR_ARG) {
  if (!holds) throw Error{code};
}

// Ends the job as inconclusive.
[[noreturn]] void Lack(const std::string& what);

// Whose error handler a failure goes to.
struct ErrorTarget {
  MPI_Errhandler handler{};
  Word handle = 0;
};

struct Call;

struct Function {
  const char* name = nullptr;
  void (*serve)(Call&) = nullptr;  // null if mpi.h does not declare it
  int arity = 0;
  bool has_status = false;  // as its last argument
  Op op = Op::kUse;
  Form form = Form::kPlain;
  bool any_time = false;  // it needs no MPI_Init
};

struct Call {
  template <typename T>
  [[nodiscard]] T Last(int before = 0) const {
    return FromWord<T>(arguments[function.arity - 1 - before]);
  }

  template <typename T>
  [[nodiscard]] Ptr<T> TryFind(typename T::Raw raw) const {
    Ptr<T> object = self.handles.Find<T>(raw);
    return object != nullptr ? object : world->predefined.Find<T>(raw);
  }
  // The call's first communicator, window or file is also its error target.
  template <typename T>
  Ptr<T> Find(typename T::Raw raw) {
    Ptr<T> object = TryFind<T>(raw);
    Require(object != nullptr, T::kError);
    if constexpr (requires { object->handler; }) {
      if (!errors) errors = {object->handler, ToWord(raw)};
    }
    return object;
  }

  Process& self;
  const Function& function;
  const Word* arguments;
  std::optional<ErrorTarget> errors;
  Word result = MPI_SUCCESS;
};

// Gives the error to the handler, and returns if that does.
void Raise(Call& call, int code);

// A handle that the call gives out or frees.
template <typename T>
class Slot {
 public:
  using Raw = typename T::Raw;
  Slot(Call& call, Raw* raw) : call_(call), raw_(raw) { Require(raw != nullptr); }

  [[nodiscard]] Raw raw() const { return *raw_; }
  [[nodiscard]] Ptr<T> Get() const { return call_.Find<T>(*raw_); }
  void Set(Ptr<T> object) const {
    *raw_ = object != nullptr ? call_.self.handles.Add(object) : T::Null();
  }
  void Free() const {
    Require(call_.TryFind<T>(*raw_) != nullptr && call_.self.handles.Remove(ToWord(*raw_)),
            T::kError);
    *raw_ = T::Null();
  }

 private:
  Call& call_;
  Raw* raw_;
};

// An output of int, MPI_Aint or MPI_Count, according to the form of the call, or an array of them.
class Output {
 public:
  template <std::signed_integral T>
  Output(T* values) : values_(values), wide_(sizeof(T) == sizeof(Count)) {}

  [[nodiscard]] Count Get() const;
  // What does not fit is MPI_UNDEFINED.
  void Set(Count value, Count position = 0) const;

 private:
  void* values_;
  bool wide_;
};

// Three arguments. They may be anything where the call ignores them.
struct BufferArguments {
  const void* address = nullptr;
  Count count = 0;
  MPI_Datatype type{};

  [[nodiscard]] bool in_place() const { return address == MPI_IN_PLACE; }
};

// What a call has begun, whether it then waits or gives out a request.
struct Operation {
  Ranks::Condition ready;  // empty if it always is; any rank may ask
  std::function<void(MPI_Status&)> finish;
  std::function<bool()> cancel;
  std::function<void()> abandon;  // its request is freed
  // Of a partitioned message: marks a partition as ready, or says whether it has arrived.
  std::function<bool(int)> partition;
};
// A function that returns this serves the blocking, nonblocking and persistent forms alike.
using Starter = std::function<Operation()>;
void Serve(Call& call, Starter start);
// As a blocking call does.
void Finish(const Operation& operation, MPI_Status* status);

void SetStatus(MPI_Status& status, int source, int tag, Count bytes);

namespace binding {

template <typename T>
inline constexpr std::size_t kWidth = std::is_same_v<T, BufferArguments> ? 3 : 1;

template <typename T>
struct Convert {
  template <typename Given>
  static T From(Call& /*call*/, Given given) {
    if constexpr (std::is_pointer_v<T>) {
      return FromWord<T>(ToWord(given));
    } else {
      return given;
    }
  }
};
template <typename T>
struct Convert<T&> {
  static T& From(Call& /*call*/, const void* given) {
    Require(given != nullptr);
    return *static_cast<T*>(const_cast<void*>(given));
  }
};
template <typename T>
struct Convert<const Ptr<T>&> {
  static Ptr<T> From(Call& call, typename T::Raw given) { return call.Find<T>(given); }
};
template <typename T>
struct Convert<Slot<T>> {
  static Slot<T> From(Call& call, typename T::Raw* given) { return {call, given}; }
};

template <typename Taken, std::size_t kAt, typename Declared>
decltype(auto) Take(Call& call) {
  const auto argument = [&]<std::size_t kPosition>() {
    return FromWord<std::tuple_element_t<kPosition, Declared>>(call.arguments[kPosition]);
  };
  if constexpr (std::is_same_v<Taken, BufferArguments>) {
    return BufferArguments{argument.template operator()<kAt>(),
                           argument.template operator()<kAt + 1>(),
                           argument.template operator()<kAt + 2>()};
  } else {
    return Convert<Taken>::From(call, argument.template operator()<kAt>());
  }
}

template <typename Signature, auto kServer>
struct Adapter {
  static_assert(std::is_same_v<Signature, Undeclared>);
  static constexpr Function kFunction{};
};

template <typename Returned, typename... Declared, typename Result, typename... Taken,
          Result (*kServer)(Call&, Taken...)>
struct Adapter<Returned(Declared...), kServer> {
  using Arguments = std::tuple<Declared...>;

  static constexpr std::size_t PositionOf(std::size_t taken) {
    constexpr std::size_t kWidths[] = {kWidth<Taken>..., 0};
    std::size_t position = 0;
    for (std::size_t each = 0; each < taken; ++each) position += kWidths[each];
    return position;
  }

  // The braces convert the arguments from left to right.
  struct InOrder {
    InOrder(Call& call, Taken... taken) {
      if constexpr (std::is_void_v<Result>) {
        kServer(call, taken...);
      } else {
        Serve(call, kServer(call, taken...));
      }
    }
  };

  static void Run(Call& call) {
    [&]<std::size_t... kEach>(std::index_sequence<kEach...>) {
      InOrder{call, Take<Taken, PositionOf(kEach), Arguments>(call)...};
    }
    (std::index_sequence_for<Taken...>());
  }

  static constexpr Function kFunction{
      .serve = Run,
      .arity = sizeof...(Declared),
      .has_status =
          std::is_same_v<std::tuple_element_t<sizeof...(Declared), std::tuple<void, Declared...>>,
                         MPI_Status*>};
};

constexpr Function Named(Function function, const char* name, Op op, Form form,
                         bool any_time = false) {
  return {name, function.serve, function.arity, function.has_status, op, form, any_time};
}

}  // namespace binding

// Each file of functions defines one of these.
struct Functions {
  Functions(std::initializer_list<Function> functions);
};

}  // namespace rmacheck::mpilib

// The rows of a Functions. AS is for a function that mpi.h may lack, or have as a macro.
#define ROW(name, signature, server, ...) \
  binding::Named(binding::Adapter<signature, server>::kFunction, #name, __VA_ARGS__)
#define FORM(name, server, op, form) ROW(name, decltype(::name), server, Op::op, Form::form)
#define SERVE(name, server) FORM(name, server, kUse, kPlain)
#define AS(name, signature, server) ROW(name, signature, server, Op::kUse, Form::kPlain, true)
#define ANY_TIME(name, server) AS(name, decltype(::name), server)
// With the large-count form; and with the nonblocking one too.
#define FORM_C(name, server, op, form) \
  FORM(name, server, op, form), FORM(name##_c, server, op, form)
#define SERVE_C(name, server) FORM_C(name, server, kUse, kPlain)
#define TRANSFER(name, request_name, server, op) \
  FORM_C(name, server, op, kPlain), FORM_C(request_name, server, op, kRequest)
