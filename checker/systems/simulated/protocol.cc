#include "checker/systems/simulated/protocol.h"
#include "mpilib/ranks/stage.h"

#include <sys/socket.h>
#include <unistd.h>

namespace rmacheck::steering {

namespace {

constexpr std::int64_t Coverage::*kCounts[] = {
    &Coverage::events,   &Coverage::windows, &Coverage::one_sided_operations,
    &Coverage::accesses, &Coverage::files,   &Coverage::file_accesses,
    &Coverage::pes};
using mpilib::kBytesOfSize;

bool ReceiveAll(int socket, std::string& bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t received = TEMP_FAILURE_RETRY(recv(socket, &bytes[done], bytes.size() - done, 0));
    if (received <= 0) return false;
    done += received;
  }
  return true;
}

}  // namespace

void Write(const TrialResult& result, binary::ByteWriter& out) {
  out.Byte(static_cast<std::uint8_t>(result.kind));
  Write(result.course, out);
  for (const auto count : kCounts) out.Varint(result.coverage.*count);
  out.Varint(result.states);
  out.Varint(result.news.size());
  for (const std::uint64_t hash : result.news) out.Varint(hash);
}

TrialResult ReadResult(binary::ByteReader& in) {
  TrialResult result{static_cast<TrialResult::Kind>(in.Byte()), ReadCourse(in)};
  for (const auto count : kCounts) result.coverage.*count = static_cast<std::int64_t>(in.Varint());
  result.states = static_cast<std::int64_t>(in.Varint());
  for (std::uint64_t left = in.Varint(); left > 0; --left) result.news.push_back(in.Varint());
  return result;
}

bool SendBytes(int socket, std::string_view bytes) {
  binary::ByteWriter out;
  out.Word(bytes.size(), kBytesOfSize);
  out.Copy(bytes);
  for (std::string_view rest = out.bytes; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> ReceiveBytes(int socket) {
  std::string bytes(kBytesOfSize, '\0');
  if (!ReceiveAll(socket, bytes)) return std::nullopt;
  bytes.resize(binary::ByteReader(bytes).Word(kBytesOfSize));
  return ReceiveAll(socket, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace rmacheck::steering
