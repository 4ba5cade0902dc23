// Messages, collectives and requests.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

sim::Membership MembershipOf(Interpreter& vm, int communicator);
Value RankValue(Interpreter& vm, sim::ContextId context, sim::Member member);
Event MessageEvent(Interpreter& vm, const CallSite& call);
void Communicate(Interpreter& vm, const CallSite& call);
bool PairForcedMessages(Interpreter& vm);
void ListMatches(Interpreter& vm, std::vector<Move>& moves);
void Match(Interpreter& vm, const Move& move);
void ListPolls(Interpreter& vm, Rank actor, std::vector<Move>& moves);
void Poll(Interpreter& vm, std::int64_t option);

void Contribute(Interpreter& vm, const CallSite& call);
void Deliver(Interpreter& vm, const Pending& pending);

}  // namespace rmacheck::model
