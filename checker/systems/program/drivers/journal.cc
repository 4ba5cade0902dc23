#include "checker/systems/program/drivers/journal.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sim/core/hash.h"
#include "traces/trace.h"

namespace rmacheck {
namespace sim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Move, kind, actor, which, option)
}  // namespace sim

namespace steering {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallDigest, rank, op, form, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChoicePoint, calls, moves, asleep, chosen, silent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BacktrackPoint, depth, any_of)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, planned, silent, turns, wants, redundant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Loop, free_rounds, waits, revisions)

namespace {

using Json = nlohmann::json;

constexpr int kFormat = 2;

std::uint64_t HashOfFile(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string block(1 << 16, '\0');
  std::uint64_t hash = 0;
  while (in.read(block.data(), std::ssize(block)) || in.gcount() > 0)
    hash = sim::Hash(hash, std::hash<std::string_view>()({block.data(), std::size_t(in.gcount())}));
  return hash;
}

// A path need not be UTF-8.
std::vector<unsigned char> Bytes(const std::string& text) { return {text.begin(), text.end()}; }

}  // namespace

Journal::Journal(std::filesystem::path path, std::string settings)
    : path_(std::move(path)),
      settings_(std::move(settings)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
  if (file_.get() < 0) throw InputError(path_.string() + ": " + std::strerror(errno));
}

void Journal::Refuse(const std::string& cause) const {
  throw InputError(fmt::format("{}: cannot resume, as {}; leave out --resume to start again",
                               path_.string(), cause));
}

std::vector<Journal::Entry> Journal::Read(Loops& loops) {
  std::ifstream in(path_);
  std::vector<Entry> entries;
  off_t sound_bytes = 0;
  std::int64_t number = 1;
  for (std::string line; std::getline(in, line) && !in.eof(); ++number) {
    sound_bytes += std::ssize(line) + 1;
    try {
      const Json json = Json::parse(line);
      if (!std::exchange(has_header_, true)) {
        if (json.at("format") != kFormat) Refuse("another version of rmacheck wrote it");
        if (json.at("settings") != Json(Bytes(settings_)))
          Refuse("that search had another command or other options");
        for (const Json& executable : json.at("executables")) {
          const auto bytes = executable.at(0).get<std::vector<unsigned char>>();
          const std::string name(bytes.begin(), bytes.end());
          if (executable.at(1) != HashOfFile(name)) Refuse(name + " has changed since");
        }
        continue;
      }
      Entry& entry = entries.emplace_back(Entry{json.at("course").get<RunRecord>()});
      if (json.contains("moves")) entry.moves = json["moves"].get<std::vector<Move>>();
      for (const auto& [site, loop] : json.at("loops").get<std::map<std::uint64_t, Loop>>())
        loops.Set(site, loop);
    } catch (const Json::exception&) {
      Refuse(fmt::format("line {} is damaged", number));
    }
  }
  if (ftruncate(file_.get(), sound_bytes) != 0) Refuse(std::strerror(errno));
  return entries;
}

void Journal::Clear() {
  if (ftruncate(file_.get(), 0) != 0)
    throw InputError(path_.string() + ": " + std::strerror(errno));
  has_header_ = false;
}

void Journal::Write(const std::string& line) {
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file_.get(), rest.data(), rest.size()));
    if (written < 0) throw InputError(path_.string() + ": " + std::strerror(errno));
    rest.remove_prefix(written);
  }
}

void Journal::Append(const Entry& entry, const Loops& loops,
                     const std::vector<std::string>& executables) {
  if (!std::exchange(has_header_, true)) {
    Json header = {
        {"format", kFormat}, {"settings", Bytes(settings_)}, {"executables", Json::array()}};
    for (const std::string& name : executables)
      header["executables"].push_back(Json::array({Bytes(name), HashOfFile(name)}));
    Write(header.dump() + '\n');
  }
  Json json = {{"course", entry.course}, {"loops", loops.all()}};
  if (entry.moves) json["moves"] = *entry.moves;
  Write(json.dump() + '\n');
}

}  // namespace steering
}  // namespace rmacheck
