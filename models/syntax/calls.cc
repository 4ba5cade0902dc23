#include "models/syntax/calls.h"

#include <map>

#include "traces/event.h"

namespace rmacheck::model {
namespace {

using Forms = std::map<std::string, CallForm, std::less<>>;

// Operations with one grammar. Each goes by the name that traces use, in the request form too, and
// without "win_".
struct Row {
  std::vector<Op> ops;
  std::string_view left;
  std::string_view right;
  std::string_view clauses;
  std::string_view usage;
};

std::vector<Row> Rows() {
  using enum Op;
  // clang-format off
  return {
      {{kPut}, "T", "S", "", "TARGET @ RANK <- SOURCE"},
      {{kGet}, "D", "T", "racy", "BUFFER <- TARGET @ RANK [racy]"},
      {{kAccumulate}, "T", "S", "with", "TARGET @ RANK <- SOURCE [with OPERATOR]"},
      {{kGetAccumulate, kFetchAndOp}, "D", "Ts", "with",
       "RESULT <- TARGET @ RANK, SOURCE [with OPERATOR]"},
      {{kCompareAndSwap}, "D", "TCS", "", "RESULT <- TARGET @ RANK, EXPECTED, NEW"},

      {{kWinLock}, "r", "", "exclusive shared nocheck in",
       "exclusive|shared RANK [nocheck] [in WINDOW]"},
      {{kWinLockAll}, "", "", "nocheck in", "[nocheck] [in WINDOW]"},
      {{kWinUnlock, kWinFlush, kWinFlushLocal}, "r", "", "in", "RANK [in WINDOW]"},
      {{kWinUnlockAll, kWinFlushAll, kWinFlushLocalAll, kWinSync}, "", "", "in", "[in WINDOW]"},
      {{kWinFence}, "", "", "nostore noput noprecede nosucceed in",
       "[nostore] [noput] [noprecede] [nosucceed] [in WINDOW]"},
      {{kWinPost}, "g", "", "nocheck nostore noput in",
       "RANKS, ... [nocheck] [nostore] [noput] [in WINDOW]"},
      {{kWinStart}, "g", "", "nocheck in", "RANKS, ... [nocheck] [in WINDOW]"},
      {{kWinComplete, kWinWait}, "", "", "in", "[in WINDOW]"},

      {{kSend, kSsend, kBsend}, "s", "", "to! tag in", "[DATA] to RANK [tag TAG] [in COMM]"},
      {{kRecv}, "d", "", "from! tag in", "[BUFFER] from RANK|any [tag TAG|any] [in COMM]"},
      {{kSendrecv}, "D", "S", "to! from! tag in",
       "BUFFER <- DATA to RANK from RANK|any [tag TAG] [in COMM]"},
      {{kProbe}, "", "", "from! tag in", "from RANK|any [tag TAG|any] [in COMM]"},
      {{kWait}, "q", "", "", "REQUEST, ...; or to end a `post`: win_wait"},

      {{kBarrier}, "", "", "in", "[in COMM]"},
      {{kBcast}, "B", "", "root! in", "BUFFER root RANK [in COMM]"},
      {{kReduce}, "D", "S", "with root! in", "RESULT <- DATA [with OPERATOR] root RANK [in COMM]"},
      {{kAllreduce, kScan, kExscan}, "D", "S", "with in",
       "RESULT <- DATA [with OPERATOR] [in COMM]"},
      {{kGather, kScatter}, "D", "S", "root! in", "RESULT <- DATA root RANK [in COMM]"},
      {{kAllgather, kAlltoall}, "D", "S", "in", "RESULT <- DATA [in COMM]"},

      {{kFileOpen, kFileClose, kFileDelete, kFileSync}, "f", "", "", "FILE"},
      {{kFileSetView}, "fnnn", "", "", "FILE, DISPLACEMENT, BLOCK, STRIDE"},
      {{kFileSetAtomicity}, "fn", "", "", "FILE, true|false"},
      {{kFileSetSize}, "fn", "", "", "FILE, BYTES"},
      {{kFileSeek}, "fn", "", "", "FILE, OFFSET"},
      {{kFileWriteAt, kFileWriteAtAll}, "fn", "S", "", "FILE, OFFSET <- DATA"},
      {{kFileReadAt, kFileReadAtAll}, "D", "fn", "", "BUFFER <- FILE, OFFSET"},
      {{kFileWrite, kFileWriteAll, kFileWriteShared, kFileWriteOrdered}, "f", "S", "",
       "FILE <- DATA"},
      {{kFileRead, kFileReadAll, kFileReadShared, kFileReadOrdered}, "D", "f", "",
       "BUFFER <- FILE"},

      {{kFree}, "p", "", "", "POINTER"},
      {{kWinAttach, kWinDetach}, "p", "", "in", "POINTER [in WINDOW]"}};
  // clang-format on
}

Forms BuildForms() {
  Forms forms;
  const auto add = [&](const CallForm& form) { forms[form.name] = form; };
  for (const auto& [ops, left, right, clauses, usage] : Rows()) {
    for (const Op op : ops) {
      const Action action = op == Op::kProbe ? Action::kPoll : Action::kCall;
      for (const Form form : {Form::kPlain, Form::kRequest}) {
        if (!HasForm(op, form) || (form == Form::kRequest && op == Op::kSendrecv)) continue;
        const std::string name = TextName(op, form);
        add({name, op, form, action, left, right, clauses, usage});
        if (name.starts_with("win_") && op != Op::kWinWait)
          add({name.substr(4), op, form, action, left, right, clauses, usage});
      }
    }
  }
  add({"waitall", Op::kWait, Form::kPlain, Action::kCall, "q", "", "", "REQUESTS, ..."});
  add({"shmem_fence", Op::kOrderingFence, Form::kPlain, Action::kCall, "", "", "", ""});
  add({"shmem_signal", Op::kAccumulate, Form::kPlain, Action::kCall, "T", "S", "with",
       "TARGET @ RANK <- SOURCE [with OPERATOR]", flag::kSignals});
  add({"mutex_lock", Op::kAcquire, Form::kPlain, Action::kCall, "m", "", "", "MUTEX"});
  add({"mutex_unlock", Op::kRelease, Form::kPlain, Action::kCall, "m", "", "", "MUTEX"});
  add({"copy", Op::kStore, Form::kPlain, Action::kCopy, "D", "S", "", "DESTINATION <- SOURCE"});
  add({"forget", Op::kStore, Form::kPlain, Action::kForget, "B", "", "", "PLACE"});
  return forms;
}

const Forms& AllForms() {
  static const Forms kForms = BuildForms();
  return kForms;
}

bool HasWord(std::string_view words, const std::string& word) {
  return (" " + std::string(words) + " ").find(" " + word + " ") != std::string::npos;
}

}  // namespace

bool CallForm::Takes(std::string_view clause) const {
  return HasWord(clauses, std::string(clause)) || Requires(clause);
}

bool CallForm::Requires(std::string_view clause) const {
  return HasWord(clauses, std::string(clause) + "!");
}

const CallForm* FindCallForm(std::string_view name) {
  const auto found = AllForms().find(name);
  return found == AllForms().end() ? nullptr : &found->second;
}

std::vector<std::string> CallNames() {
  std::vector<std::string> names;
  for (const auto& [name, form] : AllForms()) names.push_back(name);
  return names;
}

std::int64_t FlagOfClause(std::string_view clause) {
  static const std::map<std::string_view, std::int64_t> kFlags = {{"shared", 0},
                                                                  {"exclusive", flag::kExclusive},
                                                                  {"nocheck", flag::kNoCheck},
                                                                  {"racy", flag::kRelaxed},
                                                                  {"nostore", flag::kNoStore},
                                                                  {"noput", flag::kNoPut},
                                                                  {"noprecede", flag::kNoPrecede},
                                                                  {"nosucceed", flag::kNoSucceed}};
  const auto found = kFlags.find(clause);
  return found == kFlags.end() ? -1 : found->second;
}

}  // namespace rmacheck::model
