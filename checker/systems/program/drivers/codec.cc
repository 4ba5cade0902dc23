#include "checker/systems/program/drivers/codec.h"

#include <tuple>
#include <type_traits>

namespace rmacheck::steering {

namespace {

using binary::ByteReader;
using binary::ByteWriter;

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

auto FieldsOf(Is<Move> auto& move) {
  return std::tie(move.kind, move.actor, move.which, move.option);
}
auto FieldsOf(Is<CallDigest> auto& call) {
  return std::tie(call.rank, call.op, call.form, call.hash);
}
auto FieldsOf(Is<ChoicePoint> auto& turn) {
  return std::tie(turn.calls, turn.moves, turn.asleep, turn.chosen, turn.silent);
}
auto FieldsOf(Is<BacktrackPoint> auto& want) { return std::tie(want.depth, want.any_of); }
auto FieldsOf(Is<RunRecord> auto& run) {
  return std::tie(run.planned, run.silent, run.turns, run.wants, run.redundant);
}
auto FieldsOf(Is<Fault> auto& fault) { return std::tie(fault.rank, fault.number); }
auto FieldsOf(Is<Dice> auto& dice) { return std::tie(dice.seed, dice.steps); }
auto FieldsOf(Is<Course> auto& course) {
  return std::tie(course.fault, course.record, course.fallible, course.steps);
}
auto FieldsOf(Is<Loop> auto& loop) {
  return std::tie(loop.free_rounds, loop.waits, loop.revisions);
}
auto FieldsOf(Is<ScheduleTree::Branch> auto& branch) {
  return std::tie(branch.move, branch.silent);
}
auto FieldsOf(Is<ScheduleTree::Node> auto& node) {
  return std::tie(node.calls, node.moves, node.branches);
}

template <typename T>
void Put(const T& value, ByteWriter& out) {
  if constexpr (std::is_scalar_v<T>) {
    out.Varint(binary::Difference(static_cast<std::int64_t>(value), 0));
  } else if constexpr (requires { value.has_value(); }) {
    Put(value.has_value(), out);
    if (value) Put(*value, out);
  } else if constexpr (requires { value.size(); }) {
    out.Varint(value.size());
    for (const auto& each : value) Put(each, out);
  } else {
    std::apply([&](const auto&... fields) { (Put(fields, out), ...); }, FieldsOf(value));
  }
}

template <typename T>
void Get(ByteReader& in, T& value) {
  if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(binary::AddDifference(0, in.Varint()));
  } else if constexpr (requires { value.has_value(); }) {
    if (in.Varint() != 0) Get(in, value.emplace());
  } else if constexpr (requires { value.size(); }) {
    value.resize(in.Count());
    for (auto& each : value) Get(in, each);
  } else {
    std::apply([&](auto&... fields) { (Get(in, fields), ...); }, FieldsOf(value));
  }
}

template <typename T>
T Read(ByteReader& in) {
  T value{};
  Get(in, value);
  return value;
}

}  // namespace

void Write(const Course& course, ByteWriter& out) { Put(course, out); }
Course ReadCourse(ByteReader& in) { return Read<Course>(in); }
void Write(const std::vector<Move>& moves, ByteWriter& out) { Put(moves, out); }
std::vector<Move> ReadMoves(ByteReader& in) { return Read<std::vector<Move>>(in); }

void Write(const Trial& trial, ByteWriter& out) {
  Put(trial.fault, out);
  Put(trial.dice, out);
  out.Varint(trial.plan.size());
  for (const auto& [node, move, earlier_branches] : trial.plan) {
    Put(*node, out);
    Put(move, out);
    Put(earlier_branches, out);
  }
}

Trial ReadTrial(ByteReader& in, std::deque<ScheduleTree::Node>& nodes) {
  Trial trial;
  Get(in, trial.fault);
  Get(in, trial.dice);
  trial.plan.resize(in.Count());
  nodes.resize(std::max(nodes.size(), trial.plan.size()));
  for (auto node = nodes.begin(); ScheduleTree::PlanStep & step : trial.plan) {
    step.node = &*node++;
    Get(in, *step.node);
    Get(in, step.move);
    Get(in, step.earlier_branches);
  }
  return trial;
}

void Write(const Loops& loops, ByteWriter& out) {
  const std::map<std::uint64_t, Loop> all = loops.all();
  out.Varint(all.size());
  for (const auto& [site, loop] : all) {
    Put(site, out);
    Put(loop, out);
  }
}

void ReadInto(ByteReader& in, Loops& loops) {
  for (std::size_t left = in.Count(); left > 0; --left) {
    const auto site = Read<std::uint64_t>(in);
    loops.Learn(site, Read<Loop>(in));
  }
}

}  // namespace rmacheck::steering
