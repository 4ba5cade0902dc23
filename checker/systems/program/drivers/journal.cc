#include "checker/systems/program/drivers/journal.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "checker/systems/program/drivers/codec.h"
#include "sim/core/hash.h"
#include "traces/trace.h"

namespace rmacheck::steering {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 3;
constexpr std::int64_t kLargestJournal = 1 << 30;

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

void Journal::Read(Loops& loops, const std::function<void(Entry)>& take) {
  std::ifstream in(path_);

  std::int64_t number = 1;
  for (std::string line; std::getline(in, line) && !in.eof(); ++number) {
    size_ += std::ssize(line) + 1;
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
      const std::string bytes = boost::algorithm::unhex(json.get<std::string>());
      binary::ByteReader reader(bytes);
      Entry entry{ReadCourse(reader)};
      ReadInto(reader, loops);
      if (!reader.empty()) entry.moves = ReadMoves(reader);
      take(std::move(entry));
    } catch (const InputError&) {
      throw;
    } catch (const std::exception&) {
      Refuse(fmt::format("line {} is damaged", number));
    }
  }
  if (ftruncate(file_.get(), size_) != 0) Refuse(std::strerror(errno));
}

void Journal::Clear() {
  if (ftruncate(file_.get(), 0) != 0)
    throw InputError(path_.string() + ": " + std::strerror(errno));
  has_header_ = false;
  unwritten_.clear();
  size_ = 0;
}

void Journal::Flush() {
  const std::string lines = std::exchange(unwritten_, {});
  size_ += std::ssize(lines);
  for (std::string_view rest = lines; !rest.empty();) {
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
    unwritten_ += header.dump() + '\n';
  }
  if (size_ > kLargestJournal) return;
  binary::ByteWriter out;
  Write(entry.course, out);
  Write(loops, out);
  if (entry.moves) Write(*entry.moves, out);
  unwritten_ += '"';
  unwritten_.resize(unwritten_.size() + 2 * out.bytes.size());
  boost::algorithm::hex(out.bytes, unwritten_.end() - 2 * std::ssize(out.bytes));
  unwritten_ += "\"\n";
}

}  // namespace rmacheck::steering
