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

std::string Subject(const Corruption& it) {
  return it.path.empty() ? fmt::format("rank {}'s window", it.owner) : it.path;
}

std::string Where(const Corruption& it, std::int64_t address) {
  const std::int64_t size = std::ssize(it.expected);
  if (it.path.empty() && it.base == 0) {
    return fmt::format("{} bytes at {:#x} of {}", size, address, Subject(it));
  }
  return sim::DescribeBytes(address - it.base, address - it.base + size) + " of " + Subject(it);
}

std::string What(const Corruption& it) {
  if (it.fetched) {
    return fmt::format("{}'s {} returns bytes that {} cannot have held", it.call.who(),
                       it.call.name(), Subject(it));
  }
  if (!it.writer) return Subject(it) + " has changed where no call writes it";
  return fmt::format("{} does not hold what {}'s {} wrote", Subject(it), it.writer->who(),
                     it.writer->name());
}

void Blame(const Corruption& it, const TraceInfo& info, sim::Finding& finding) {
  constexpr const char* kConform = "rmacheck conform TRACE -- mpiexec -n N";
  switch (it.doubt) {
    case Corruption::Doubt::kNone:
      finding.notes.push_back(
          {"the calls are legal, and no race or store of the program's explains these bytes"});
      finding.advice = fmt::format(
          "try another version or setting of the library; {} makes a small program to report",
          kConform);
      return;
    case Corruption::Doubt::kStore:
      finding.notes.push_back(
          {fmt::format("the only other cause would be a store that races with the operation, to "
                       "rank {}'s window or to the operation's own buffer",
                       it.owner)});
      break;
    case Corruption::Doubt::kOtherWriter:
      finding.notes.push_back(
          {"the only other causes would be a store to the call's buffer while it runs, or a write "
           "that bypasses MPI while the file is open"});
      if (std::ranges::adjacent_find(info.hosts, std::not_equal_to()) != info.hosts.end()) {
        finding.notes.push_back(
            {"on a file system such as NFS, this host may also have seen a stale copy"});
      }
  }
  finding.advice = fmt::format("{} settles it: it plays these calls without the program", kConform);
}

}  // namespace

void Describe(const Judgement& judgement, ByteRange segment, std::string_view actual,
              Corruption& corruption) {
  const std::int64_t first = judgement.first_wrong / kWord * kWord;
  corruption.address = segment.begin + first;
  corruption.position += first;
  corruption.expected = judgement.expected.substr(first, kMostShown);
  corruption.actual = actual.substr(std::min<std::size_t>(first, actual.size()), kMostShown);
  corruption.is_one_of_several = judgement.is_one_of_several;
  if (!judgement.writer || judgement.writer->access->place.op == Op::kFileHolds) return;
  corruption.writer = judgement.writer->access->place;
  corruption.writer_position = judgement.writer->position + first;
}

sim::Finding ToFinding(const Corruption& it, const TraceInfo& info) {
  sim::Finding finding{.kind = sim::Kind::kCorruption};
  finding.message = fmt::format("{}; {} is {}at fault", What(it), LibraryName(info),
                                it.doubt == Corruption::Doubt::kNone ? "" : "probably ");
  if (it.writer) {
    finding.sides.push_back(
        {*it.writer, (it.fetched ? "wrote " : "should have written ") + Where(it, it.address)});
  }
  const std::string seen = it.fetched  ? "reads " + Where(it, it.address)
                           : it.writer ? "returns, and they are wrong"
                                       : "returns, and " + Where(it, it.address) + " have changed";
  if (it.call.op != Op::kInit) finding.sides.push_back({it.call, seen});
  if (finding.sides.empty()) finding.sides.push_back({it.evidence, "shows it"});
  finding.notes.push_back(
      {"expected  " + Show(it.expected) +
       (it.is_one_of_several ? "  (in one legal order; none gives these)" : "")});
  finding.notes.push_back({"actual    " + Show(it.actual) +
                           (it.actual.size() < it.expected.size() ? "(the file ends here)" : "")});
  if (it.elsewhere) {
    const std::int64_t distance = *it.elsewhere - it.address;
    finding.notes.push_back(
        {fmt::format("{} {}, {} too {}",
                     it.fetched ? "what it returned came from" : "the expected bytes went to",
                     Where(it, *it.elsewhere), std::abs(distance), distance < 0 ? "low" : "high")});
  }
  Blame(it, info, finding);
  return finding;
}

std::string LibraryName(const TraceInfo& info) {
  const std::string name = info.library.substr(0, info.library.find_first_of(",\n"));
  return name.empty() ? "the MPI library" : "the MPI library (" + name + ")";
}

}  // namespace rmacheck::bytes
