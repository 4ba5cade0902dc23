// A model's statements as calls to the machine.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

// How a call names one operand to the simulator.
struct Argument {
  std::int64_t address = 0;
  std::int64_t count = 0;
  Handle type = kNullHandle;
};

bool ExecuteCall(Interpreter& vm, const CallSite& call);

Handle WindowHandle(int window);
Handle CommunicatorHandle(const Program& program, int communicator);
Handle FileHandle(const Program& program, int file);
Argument Name(Interpreter& vm, const Operand& operand, const Span& span, const Contents* data,
              bool reduces);
Argument NameBuffer(Interpreter& vm, const Operand& operand, const Span& span, const Contents* data,
                    bool writes, bool reduces = false);
void FreeTypes(Interpreter& vm);
Pending& AddPending(Interpreter& vm, const CallSite& call, Event& event);
void FinishPending(Interpreter& vm, Rank actor, int request);
void Enable(Interpreter& vm, const Event& call);
sim::Buffering CautiousBuffering(Interpreter& vm, const Event& call);
bool CanReturn(Interpreter& vm, Rank actor, const Event& call, sim::Buffering buffering);
void Return(Interpreter& vm, Rank number);
void NoteUngrantedLocks(Interpreter& vm, std::size_t tolerated);
Event NewEvent(Interpreter& vm, Op op, Form form = Form::kPlain);
void Enter(Interpreter& vm, const Event& event);
void Leave(Interpreter& vm, const Event& event);
void Call(Interpreter& vm, const Event& event);
void BeginCall(Interpreter& vm, Event event);

void ResizeFile(Interpreter& vm, int file, std::int64_t size);
bool UseFile(Interpreter& vm, const CallSite& call);
void BeginInFile(Interpreter& vm, const sim::Access& access, const sim::StartClocks& past);

}  // namespace rmacheck::model
