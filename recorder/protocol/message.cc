#include "recorder/protocol/message.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "traces/binary/details_codec.h"
#include "traces/fields.h"

namespace rmacheck::steering {
namespace {

struct Header {
  std::uint32_t size;
  std::uint32_t kind;
};

constexpr std::uint32_t kLargestMessage = 1 << 28;

std::string Encode(const Message& message) {
  binary::ByteWriter out;
  const Event& event = message.event;
  out.Byte(static_cast<std::uint8_t>(message.manner));
  out.Byte(static_cast<std::uint8_t>(event.op));
  out.Byte(static_cast<std::uint8_t>(event.form));
  out.Varint(event.rank);
  out.Varint(event.site);
  for (const Field field : kFields) out.Varint(event.*field);
  out.Byte(event.details != nullptr ? 1 : 0);
  if (event.details != nullptr) binary::EncodeDetails(*event.details, out);
  out.Varint(message.id);
  out.Varint(message.numbers.size());
  for (const std::int64_t number : message.numbers) out.Varint(number);
  out.Varint(message.arrivals.size());
  for (const Arrival& arrival : message.arrivals) {
    for (const std::int64_t number : {arrival.id, arrival.source, arrival.tag}) out.Varint(number);
  }
  out.Varint(message.frames.size());
  for (const RawFrame& frame : message.frames) {
    out.String(frame.module);
    out.Varint(frame.offset);
  }
  out.String(message.text);
  return std::move(out.bytes);
}

Message Decode(Kind kind, std::string_view bytes) {
  binary::ByteReader in(bytes);
  const auto number = [&] { return static_cast<std::int64_t>(in.Varint()); };
  Message message{.kind = kind, .manner = static_cast<Manner>(in.Byte())};
  Event& event = message.event;
  event.op = static_cast<Op>(in.Byte() % kOpCount);
  event.form = static_cast<Form>(in.Byte());
  event.rank = static_cast<Rank>(in.Varint());
  event.site = static_cast<SiteId>(in.Varint());
  for (const Field field : kFields) event.*field = number();
  if (in.Byte() != 0) event.details = std::make_shared<Details>(binary::DecodeDetails(in));
  message.id = number();
  message.numbers.resize(in.Count());
  for (std::int64_t& each : message.numbers) each = number();
  message.arrivals.resize(in.Count());
  for (Arrival& arrival : message.arrivals) arrival = {number(), number(), number()};
  message.frames.resize(in.Count());
  for (RawFrame& frame : message.frames) frame = {in.String(), in.Varint()};
  message.text = in.String();
  return message;
}

Message DecodeFarewell(std::string_view bytes) {
  Farewell farewell{};
  std::memcpy(&farewell, bytes.data(), std::min(bytes.size(), sizeof farewell));
  Message message{
      .kind = Kind::kFarewell, .event = {.exit_code = farewell.number}, .id = farewell.ending};
  const int count = std::clamp(farewell.frame_count, 0, Farewell::kMostFrames);
  for (const Farewell::Frame& frame : std::span(farewell.frames).first(count)) {
    message.frames.push_back(
        {{frame.module, strnlen(frame.module, sizeof frame.module)}, frame.offset});
  }
  return message;
}

union Control {
  cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
};

bool SendBytes(int socket, Kind kind, std::string_view bytes, int memory) {
  Header header{static_cast<std::uint32_t>(bytes.size()), static_cast<std::uint32_t>(kind)};
  iovec parts[] = {{&header, sizeof header}, {const_cast<char*>(bytes.data()), bytes.size()}};
  msghdr packet{.msg_iov = parts, .msg_iovlen = std::size(parts)};
  Control control{};
  if (memory >= 0) {
    control.header = {
        .cmsg_len = CMSG_LEN(sizeof memory), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(&control.header), &memory, sizeof memory);
    packet.msg_control = &control;
    packet.msg_controllen = sizeof control;
  }
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL));
    if (sent < 0) return false;
    packet.msg_control = nullptr;
    packet.msg_controllen = 0;
    for (iovec& part : parts) {
      const std::size_t done = std::min<std::size_t>(sent, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
      sent -= static_cast<ssize_t>(done);
    }
  }
  return true;
}

bool ReceiveBytes(int socket, void* into, std::size_t size, int* memory) {
  for (iovec part{into, size}; part.iov_len > 0;) {
    Control control{};
    msghdr packet{.msg_iov = &part,
                  .msg_iovlen = 1,
                  .msg_control = &control,
                  .msg_controllen = memory != nullptr ? sizeof control : 0};
    const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
    if (received <= 0) return false;
    if (memory != nullptr && packet.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
      std::memcpy(memory, CMSG_DATA(&control.header), sizeof *memory);
    part = {static_cast<char*>(part.iov_base) + received, part.iov_len - received};
  }
  return true;
}

}  // namespace

std::uint64_t HashOfBytes(int memory, std::int64_t begin, std::int64_t end) {
  std::string data(end - begin, '\0');
  return pread(memory, data.data(), data.size(), begin) == std::ssize(data)
             ? std::hash<std::string>()(data)
             : 0;
}

bool Send(int socket, const Message& message, int memory) {
  return SendBytes(socket, message.kind, Encode(message), memory);
}

bool Send(int socket, const Farewell& farewell) {
  const std::size_t size =
      offsetof(Farewell, frames) + farewell.frame_count * sizeof(Farewell::Frame);
  return SendBytes(socket, Kind::kFarewell, {reinterpret_cast<const char*>(&farewell), size}, -1);
}

std::optional<Message> Receive(int socket, int* memory) {
  Header header{};
  if (!ReceiveBytes(socket, &header, sizeof header, memory) || header.size > kLargestMessage)
    return std::nullopt;
  std::string bytes(header.size, '\0');
  if (!ReceiveBytes(socket, bytes.data(), bytes.size(), nullptr)) return std::nullopt;
  const auto kind = static_cast<Kind>(header.kind);
  try {
    return kind == Kind::kFarewell ? DecodeFarewell(bytes) : Decode(kind, bytes);
  } catch (const binary::Damage&) {
    return std::nullopt;
  }
}

}  // namespace rmacheck::steering
