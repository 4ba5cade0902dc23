#include "checker/library/conform/reproducer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "checker/library/conform/builder.h"
#include "checker/witness/witness.h"
#include "traces/shell_words.h"
#include "traces/text/text.h"

namespace rmacheck::conform {
namespace {

using player::Argument;
using player::Step;

constexpr std::size_t kBytesInLine = 24;

constexpr const char* kExpect =
    R"(static void expect(const char *place, const char *expected, int size) {
  char actual[64];
  memcpy(actual, place, size);
  if (memcmp(actual, expected, size) == 0) return;
  failed = 1;
  printf("WRONG BYTES\n  expected");
  for (int i = 0; i < size; i++) printf(" %02x", (unsigned char)expected[i]);
  printf("\n  actual  ");
  for (int i = 0; i < size; i++) printf(" %02x", (unsigned char)actual[i]);
  printf("\n");
}
)";

constexpr const char* kExpectInFile =
    R"(static void expect_in_file(const char *path, long offset, const char *expected, int size) {
  char actual[64] = {0};
  FILE *file = fopen(path, "rb");
  if (fseek(file, offset, SEEK_SET) != 0 || (int)fread(actual, 1, size, file) < size) {
    printf("THE FILE IS TOO SHORT\n");
    failed = 1;
  }
  fclose(file);
  expect(actual, expected, size);
}
)";

constexpr const char* kWriteFile =
    R"(static void write_file(const char *path, long offset, const char *bytes, long size) {
  fclose(fopen(path, "ab"));
  FILE *file = fopen(path, "r+b");
  fseek(file, offset, SEEK_SET);
  fwrite(bytes, 1, size, file);
  fclose(file);
}
)";

constexpr const char* kRepeat =
    R"(static void repeat(char *place, long size, const char *pattern, long period) {
  for (long i = 0; i < size; i++) place[i] = pattern[i % period];
}
)";

constexpr const char* kHeapGrowth =
    R"(  const long growth = ((long)mallinfo2().uordblks - before) / (ROUNDS / 2);
  printf("rank %d: the heap grows by %ld bytes a round\n", rank, growth);
  failed = growth >= 8;
)";

std::string Literal(std::string_view bytes) {
  const bool plain = std::ranges::all_of(bytes, [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
  });
  std::string text = "\"";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (at > 0 && at % (plain ? 4 * kBytesInLine : kBytesInLine) == 0) text += "\"\n      \"";
    text += plain ? std::string(1, bytes[at])
                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[at]));
  }
  return text + '"';
}

std::string Expression(const Argument& argument);

std::string List(const std::vector<Argument>& arguments) {
  std::vector<std::string> parts(arguments.size());
  std::ranges::transform(arguments, parts.begin(), Expression);
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string Expression(const Argument& argument) {
  const std::string plus =
      argument.number == 0
          ? ""
          : fmt::format(" {} {}", argument.number < 0 ? '-' : '+', std::abs(argument.number));
  switch (argument.kind) {
    case Argument::Kind::kInteger:
      break;
    case Argument::Kind::kConstant:
    case Argument::Kind::kVariable:
      return argument.text + plus;
    case Argument::Kind::kOutput:
      return "&" + argument.text;
    case Argument::Kind::kString:
      return Literal(argument.text);
    case Argument::Kind::kArray:
      return fmt::format("({}[]){{{}}}", argument.text,
                         argument.items.empty() ? "0" : List(argument.items));
    case Argument::Kind::kRemote:
      return fmt::format("memories[{}]{}", argument.items[0].number, plus);
  }
  return std::to_string(argument.number);
}

class CWriter {
 public:
  CWriter(const Failure& failure, const std::string& c_path,
          const std::vector<std::string>& remarks)
      : failure_(failure),
        lowered_(Lower(failure.program)),
        routine_(lowered_.routine),
        leaks_(failure.finding.kind == sim::Kind::kLeak),
        lines_(failure.program.events.size(), 1) {
    for (const Step& step : routine_.steps) {
      std::string text = Statement(step);
      if (!text.empty()) statements_.push_back({&step, std::move(text)});
    }
    WriteHead(std::filesystem::path(c_path).filename(), remarks);
    WriteMain();
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<int>& lines() const { return lines_; }

 private:
  struct Line {
    const Step* step;
    std::string text;
  };

  // Empty for a look that shows nothing wrong.
  [[nodiscard]] std::string Statement(const Step& step) const {
    if (step.function != player::kLook && step.function != player::kLookAtFile) {
      return step.function + "(" + List(step.arguments) + ");";
    }
    const std::optional<bytes::Corruption>& wrong = failure_.corruption;
    if (!wrong || wrong->evidence.site != step.event + 1) return {};
    Argument place = step.arguments[0];
    std::string expected = wrong->expected;
    if (step.function == player::kLookAtFile) {
      return fmt::format("expect_in_file({}, {}, {}, {});", Expression(place), wrong->address,
                         Literal(expected), expected.size());
    }
    std::int64_t from = 0;
    if (wrong->fetched) {
      const std::int64_t first =
          std::ranges::mismatch(expected, wrong->actual).in1 - expected.begin();
      const ByteSet& buffer = lowered_.results.at(step.event);
      // The buffer may have gaps where the window has none.
      ByteSet run = buffer.Slice(wrong->position, std::ssize(expected));
      for (std::int64_t size = std::ssize(expected); !run.contiguous(); --size) {
        run = buffer.Slice(wrong->position + (from = first),
                           std::min(size, std::ssize(expected) - first));
      }
      expected = expected.substr(from, run.size());
      place.number += run.begin() - buffer.begin();
    } else {
      place.number += wrong->address - failure_.program.events[step.event].address;
    }
    std::string check =
        fmt::format("expect({}, {}, {});", Expression(place), Literal(expected), expected.size());
    if (!wrong->is_one_of_several) return check;
    return fmt::format("if (memcmp({}, {}, {}) == 0) {}", Expression(place),
                       Literal(wrong->actual.substr(from, expected.size())), expected.size(),
                       check);
  }

  [[nodiscard]] bool Uses(std::string_view word) const {
    return std::ranges::any_of(
        statements_, [&](const Line& line) { return line.text.find(word) != std::string::npos; });
  }

  void WriteHead(const std::string& name, const std::vector<std::string>& remarks) {
    for (std::string remark : remarks) {
      std::ranges::replace_if(
          remark, [](char letter) { return letter == '\n' || letter == '\\'; }, ' ');
      text_ += "// " + remark + "\n";
    }
    text_ += fmt::format("//\n//   mpicc -g {} && mpiexec -n {} ./a.out\n", QuotedForShell({name}),
                         failure_.program.ranks);
    if (!failure_.corruption && !failure_.ends_launch && !leaks_) {
      text_ +=
          "//\n// The fault may go unnoticed unless this runs under rmacheck run --deep, or a "
          "memory checker.\n";
    }
    if (leaks_) text_ += "#include <malloc.h>\n";
    text_ += "#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
    text_ += Uses("memor") ? "#include <sys/mman.h>\n\n" : "\n";
    if (leaks_ || routine_.repeats > 1) {
      text_ += fmt::format("enum {{ ROUNDS = {} }};\n",
                           std::max<std::int64_t>(routine_.repeats, leaks_ ? 1000 : 1));
    }
    text_ += "static int failed;\n\n";
    if (Uses("expect")) text_ += std::string(kExpect) + "\n";
    if (Uses("expect_in_file(")) text_ += std::string(kExpectInFile) + "\n";
    if (Uses("repeat(")) text_ += std::string(kRepeat) + "\n";
    if (Uses("write_file(")) text_ += std::string(kWriteFile) + "\n";
  }

  void WriteMain() {
    const Rank ranks = failure_.program.ranks;
    text_ += fmt::format(
        "int main(int argc, char **argv) {{\n  int rank, ranks;\n  MPI_Init(&argc, &argv);\n"
        "  MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n  MPI_Comm_size(MPI_COMM_WORLD, &ranks);\n"
        "  if (ranks != {}) MPI_Abort(MPI_COMM_WORLD, 2);\n",
        ranks);
    if (Uses("MPI_File_"))
      text_ += "  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);\n";
    if (Uses("memor")) {
      text_ += fmt::format(
          "  char *memory = mmap(0, {}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | "
          "MAP_NORESERVE, -1, 0);\n",
          (routine_.memory / 4096 + 1) * 4096);
    }
    if (Uses("memories[")) {
      text_ += fmt::format(
          "  MPI_Aint mine, memories[{}];\n  MPI_Get_address(memory, &mine);\n"
          "  MPI_Allgather(&mine, 1, MPI_AINT, memories, 1, MPI_AINT, MPI_COMM_WORLD);\n",
          ranks);
    }
    for (const auto& [name, type] : routine_.variables)
      text_ += fmt::format("  {}{}{};\n", type, type.ends_with('*') ? "" : " ", name);
    text_ += "\n";
    const bool loops = leaks_ || routine_.repeats > 1;
    if (leaks_) text_ += "  long before = 0;\n";
    if (loops) text_ += "  for (int round = 0; round < ROUNDS; round++) {\n";
    if (leaks_) text_ += "    if (round == ROUNDS / 2) before = (long)mallinfo2().uordblks;\n";
    WriteStatements(loops ? "    " : "  ");
    if (loops) text_ += "  }\n";
    if (leaks_) text_ += kHeapGrowth;
    text_ += "\n  MPI_Finalize();\n";
    text_ += "  return failed;\n}\n";
  }

  // What all ranks do next is written once. Only each rank's own order matters.
  void WriteStatements(const std::string& indent) {
    std::vector<std::vector<const Line*>> queues(failure_.program.ranks);
    for (auto line = statements_.rbegin(); line != statements_.rend(); ++line)
      queues[line->step->rank].push_back(&*line);
    int number = static_cast<int>(std::ranges::count(text_, '\n')) + 1;
    for (const Line& line : statements_) {
      std::vector<const Line*>& own = queues[line.step->rank];
      if (own.empty() || own.back() != &line) continue;
      const bool by_all = std::ranges::all_of(queues, [&](const auto& queue) {
        return !queue.empty() && queue.back()->text == line.text;
      });
      for (std::vector<const Line*>& queue : queues) {
        if (!by_all && &queue != &own) continue;
        const Step& step = *queue.back()->step;
        const Event& event = failure_.program.events[step.event];
        if (lines_[step.event] == 1 || step.function == ProgramName(event.op, event.form))
          lines_[step.event] = number;
        queue.pop_back();
      }
      text_ += indent + (by_all ? "" : fmt::format("if (rank == {}) ", line.step->rank)) +
               line.text + "\n";
      number += static_cast<int>(std::ranges::count(line.text, '\n')) + 1;
    }
  }

  const Failure& failure_;
  Lowered lowered_;
  const player::Routine& routine_;
  bool leaks_;
  std::vector<Line> statements_;
  std::string text_;
  std::vector<int> lines_;  // by event
};

}  // namespace

Reproducer WriteReproducer(const Failure& failure, const std::string& library,
                           const std::string& c_path, const std::vector<std::string>& remarks) {
  const CWriter writer(failure, c_path, remarks);
  TraceInfo info{.ranks = failure.program.ranks, .has_accesses = true, .library = library};
  std::vector<Event> events = failure.corruption ? failure.played : failure.program.events;
  for (std::size_t number = 0; number < events.size(); ++number) {
    events[number].site = static_cast<SiteId>(number + 1);
    info.sites.push_back({{{.file = c_path, .line = writer.lines()[number]}}});
  }
  info.sites.insert(info.sites.end(), failure.library_sites.begin(), failure.library_sites.end());
  if (!failure.corruption) {
    // Only the bytes of a run can be checked again without the library.
    std::erase_if(events, [](const Event& event) {
      return FamilyOf(event.op) == Family::kLook && event.more().data.empty();
    });
    const sim::CallInstance& place = failure.finding.sides.front().place;
    events.push_back({.op = Op::kFault,
                      .rank = place.rank,
                      .site = place.site,
                      .details = Share({.text = Headline(failure.finding)})});
  }
  std::string comment = fmt::format("{}", fmt::join(remarks, "\n"));
  if (failure.program.repeats > 1)
    comment += fmt::format("\nThe calls are made {} times over.", failure.program.repeats);
  std::string trace = FormatSchedule(info, events, comment);
  return {writer.text(), std::move(trace), std::move(info.sites)};
}

}  // namespace rmacheck::conform
