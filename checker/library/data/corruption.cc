#include "checker/library/data/corruption.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace rmacheck::bytes {
namespace {

constexpr std::int64_t kMostShown = 16;
constexpr std::int64_t kWord = 4;

std::string Show(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes)
    text += fmt::format("{}{:02x}", text.empty() ? "" : " ", byte);
  const auto is_letter = [](char byte) { return byte >= ' ' && byte <= '~'; };
  if (bytes.size() > 1 && std::ranges::all_of(bytes, is_letter))
    text += fmt::format("  \"{}\"", bytes);
  return text;
}

class Wording {
 public:
  Wording(const Corruption& corruption, const TraceInfo& info) : it_(corruption), info_(info) {}

  sim::Finding Run() && {
    finding_.kind = sim::Kind::kCorruption;
    finding_.message = fmt::format("{}; {} is {}at fault", What(), LibraryName(info_),
                                   it_.doubt == Corruption::Doubt::kNone ? "" : "probably ");
    if (it_.writer) {
      finding_.sides.push_back(
          {*it_.writer, (it_.fetched ? "wrote " : "should have written ") + Where(it_.address)});
    }
    const std::string seen = it_.fetched  ? "reads " + Where(it_.address)
                             : it_.writer ? "returns, and they are wrong"
                                          : "returns, and " + Where(it_.address) + " have changed";
    if (it_.call.op != Op::kInit) finding_.sides.push_back({it_.call, seen});
    if (finding_.sides.empty()) finding_.sides.push_back({it_.evidence, "shows it"});
    Note("expected  " + Show(it_.expected) +
         (it_.is_one_of_several ? "  (in one legal order; none gives these)" : ""));
    Note("actual    " + Show(it_.actual) +
         (it_.actual.size() < it_.expected.size() ? "(the file ends here)" : ""));
    if (it_.elsewhere) NoteElsewhere(*it_.elsewhere);
    Blame();
    return std::move(finding_);
  }

 private:
  [[nodiscard]] std::string Subject() const {
    return it_.path.empty() ? fmt::format("rank {}'s window", it_.owner) : it_.path;
  }

  [[nodiscard]] std::string Where(std::int64_t address) const {
    const std::int64_t size = std::ssize(it_.expected);
    if (it_.path.empty() && it_.base == 0) {
      return fmt::format("{} bytes at {:#x} of {}", size, address, Subject());
    }
    return sim::DescribeBytes(address - it_.base, address - it_.base + size) + " of " + Subject();
  }

  [[nodiscard]] std::string What() const {
    if (it_.fetched) {
      return fmt::format("{}'s {} returns bytes that {} cannot have held", it_.call.who(),
                         it_.call.name(), Subject());
    }
    if (!it_.writer) return Subject() + " has changed where no call writes it";
    return fmt::format("{} does not hold what {}'s {} wrote", Subject(), it_.writer->who(),
                       it_.writer->name());
  }

  void Note(std::string text) { finding_.notes.push_back({.before = std::move(text)}); }

  void NoteElsewhere(std::int64_t address) {
    const std::int64_t distance = address - it_.address;
    Note(fmt::format("{} {}, {} too {}",
                     it_.fetched ? "what it returned came from" : "the expected bytes went to",
                     Where(address), std::abs(distance), distance < 0 ? "low" : "high"));
  }

  void Blame() {
    constexpr const char* kConform = "rmacheck conform TRACE -- mpiexec -n N";
    switch (it_.doubt) {
      case Corruption::Doubt::kNone:
        Note("the calls are legal, and no race or store of the program's explains these bytes");
        finding_.advice = fmt::format(
            "try another version or setting of the library; {} makes a small program to report",
            kConform);
        return;
      case Corruption::Doubt::kStore:
        Note(
            fmt::format("the only other cause would be a store that races with the operation, to "
                        "rank {}'s window or to the operation's own buffer",
                        it_.owner));
        break;
      case Corruption::Doubt::kOtherWriter:
        Note(
            "the only other causes would be a store to the call's buffer while it runs, or a write "
            "that bypasses MPI while the file is open");
        if (std::ranges::adjacent_find(info_.hosts, std::not_equal_to()) != info_.hosts.end()) {
          Note("on a file system such as NFS, this host may also have seen a stale copy");
        }
    }
    finding_.advice =
        fmt::format("{} settles it: it plays these calls without the program", kConform);
  }

  const Corruption& it_;
  const TraceInfo& info_;
  sim::Finding finding_;
};

}  // namespace

void Describe(const Judgement& judgement, ByteRange segment, std::string_view actual,
              Corruption& corruption) {
  const std::int64_t first = judgement.first_wrong / kWord * kWord;
  corruption.address = segment.begin + first;
  corruption.position += first;
  corruption.expected = judgement.expected.substr(first, kMostShown);
  corruption.actual = actual.substr(std::min<std::size_t>(first, actual.size()), kMostShown);
  corruption.is_one_of_several = judgement.is_one_of_several;
  if (!judgement.writer || judgement.writer->moved->place.op == Op::kFileHolds) return;
  corruption.writer = judgement.writer->moved->place;
  corruption.writer_position = judgement.writer->position + first;
}

sim::Finding ToFinding(const Corruption& corruption, const TraceInfo& info) {
  return Wording(corruption, info).Run();
}

std::string LibraryName(const TraceInfo& info) {
  const std::string name = info.library.substr(0, info.library.find_first_of(",\n"));
  return name.empty() ? "the MPI library" : "the MPI library (" + name + ")";
}

}  // namespace rmacheck::bytes
