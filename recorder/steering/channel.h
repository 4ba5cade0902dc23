// This rank's end of the steering channel.
#pragma once

#include <string>

#include "recorder/preload/interface.h"
#include "recorder/protocol/message.h"

namespace rmacheck::recorder {

// A rank that cannot connect says why, and exits: the others would wait for it for ever.
void OpenChannel(const char* path, Rank rank, Rank ranks);

std::uint64_t HashOfOwnMemory(std::int64_t begin, std::int64_t end);
void Tell(const steering::Message& message);
// Keeps the library progressing until the next order comes.
steering::Message Listen(void (*make_progress)());

// Says that this run cannot be steered any further, and waits to be ended. It cannot just go on, as
// the steering is all that keeps its locks exclusive.
[[noreturn]] void GiveUp(const std::string& reason);
// Gives up if a call made for the program has failed.
void Require(int result, const char* function);

// Safe in a signal handler.
void SayFarewell(Ending ending, int number);

}  // namespace rmacheck::recorder
