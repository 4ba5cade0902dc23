#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "recorder/protocol/message.h"

namespace rmacheck::steering {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;

class SteeringChannel : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()), 0); }
  void TearDown() override {
    for (const int end : ends_) close(end);
  }

  [[nodiscard]] int sender() const { return ends_[0]; }
  [[nodiscard]] int receiver() const { return ends_[1]; }
  Message Next(int* memory = nullptr) { return Receive(receiver(), memory).value_or(Message{}); }

 private:
  std::array<int, 2> ends_{};
};

TEST_F(SteeringChannel, CarriesEveryPartOfAMessage) {
  ASSERT_TRUE(Send(sender(), {.kind = Kind::kCall,
                              .manner = Manner::kSome,
                              .event = {.op = Op::kPut, .rank = 2, .tag = -1, .count = 5},
                              .id = 7,
                              .numbers = {-8, 1LL << 40},
                              .arrivals = {{.id = 3, .source = 1, .tag = 9}},
                              .frames = {{.module = "app", .offset = 64}},
                              .text = "why"}));
  const Message got = Next();
  EXPECT_EQ(got.kind, Kind::kCall);
  EXPECT_EQ(got.manner, Manner::kSome);
  EXPECT_EQ(got.event.op, Op::kPut);
  EXPECT_EQ(got.event.rank, 2);
  EXPECT_EQ(got.event.count, 5);
  EXPECT_EQ(got.event.tag, -1);
  EXPECT_EQ(got.id, 7);
  EXPECT_THAT(got.numbers, ElementsAre(-8, 1LL << 40));
  EXPECT_THAT(got.arrivals, ElementsAre(FieldsAre(3, 1, 9)));
  EXPECT_THAT(got.frames, ElementsAre(Field(&RawFrame::offset, 64U)));
  EXPECT_EQ(got.text, "why");
}

TEST_F(SteeringChannel, CarriesMoreThanTheSocketHolds) {
  const Message large{.kind = Kind::kLost, .text = std::string(1 << 22, 'x')};
  const std::jthread sending([&] { EXPECT_TRUE(Send(sender(), large)); });
  EXPECT_TRUE(Next().text == large.text);
}

TEST_F(SteeringChannel, HandsOverAnOpenFile) {
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  ASSERT_EQ(write(pipe_ends[1], "m", 1), 1);
  ASSERT_TRUE(Send(sender(), {.kind = Kind::kHello}, pipe_ends[0]));
  for (const int end : pipe_ends) close(end);
  int memory = -1;
  EXPECT_EQ(Next(&memory).kind, Kind::kHello);
  char letter = 0;
  EXPECT_EQ(read(memory, &letter, 1), 1);
  EXPECT_EQ(letter, 'm');
  close(memory);
}

TEST_F(SteeringChannel, TurnsAFarewellIntoAMessage) {
  ASSERT_TRUE(Send(sender(),
                   Farewell{.ending = 1, .number = 6, .frame_count = 1, .frames = {{"a.so", 8}}}));
  const Message got = Next();
  EXPECT_EQ(got.kind, Kind::kFarewell);
  EXPECT_EQ(got.id, 1);
  EXPECT_EQ(got.event.tag, 6);
  EXPECT_THAT(got.frames, ElementsAre(Field(&RawFrame::module, "a.so")));
}

TEST_F(SteeringChannel, GivesNothingForAMessageThatIsCutOff) {
  const std::array<std::uint32_t, 3> start{100, static_cast<std::uint32_t>(Kind::kCall), 0};
  ASSERT_GT(write(sender(), start.data(), sizeof start), 0);
  shutdown(sender(), SHUT_WR);
  EXPECT_FALSE(Receive(receiver()).has_value());
}

TEST_F(SteeringChannel, RaisesNoSignalOnceTheOtherEndHasGone) {
  shutdown(receiver(), SHUT_RDWR);
  EXPECT_FALSE(Send(sender(), Message{}));
}

}  // namespace
}  // namespace rmacheck::steering
