// Trials and what comes of them as bytes, for the journal and for workers. Reading throws
// binary::Damage.
#pragma once

#include <deque>

#include "checker/systems/program/drivers/agenda.h"
#include "traces/binary/bytes.h"

namespace rmacheck::steering {

void Write(const Course& course, binary::ByteWriter& out);
Course ReadCourse(binary::ByteReader& in);

void Write(const Trial& trial, binary::ByteWriter& out);
// The plan's nodes go into `nodes`, whose storage is used again.
Trial ReadTrial(binary::ByteReader& in, std::deque<ScheduleTree::Node>& nodes);

void Write(const Loops& loops, binary::ByteWriter& out);
// Adds to what `loops` knows.
void ReadInto(binary::ByteReader& in, Loops& loops);

void Write(const std::vector<Move>& moves, binary::ByteWriter& out);
std::vector<Move> ReadMoves(binary::ByteReader& in);

}  // namespace rmacheck::steering
