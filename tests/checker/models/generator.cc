#include "tests/checker/models/generator.h"

#include <algorithm>

#include "tests/checker/dice.h"

namespace rmacheck::sample {
namespace {

constexpr Operand kAll = {Term::kAny};
constexpr Operand kZero = {};
constexpr Operand kOne = {.constant = 1};

Code operator+(Code a, const Code& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Code Do(Verb verb, Operand peer = {}) { return {{.verb = verb, .peer = peer}}; }
Code On(Verb verb, Cell cell, Operand value = {}) {
  return {{.verb = verb, .cell = cell, .value = value}};
}
Code Testing(Verb verb, Test test, int number = 0) {
  return {{.verb = verb, .test = test, .number = number}};
}
Code If(Test test, int number, const Code& then) {
  return Testing(Verb::kIf, test, number) + then + Do(Verb::kEnd);
}
Code Fetch(Operator op, Cell cell, Operand peer, Operand value = {}, int comparand = 0) {
  return {{Verb::kFetch, cell, peer, value, op, kNoCell, Test::kRIs, comparand}};
}
Code Accumulate(Operator op, Cell cell, Operand peer, Operand value) {
  return {{Verb::kAccumulate, cell, peer, value, op}};
}
Code Put(Cell cell, Operand peer, Operand value) { return {{Verb::kPut, cell, peer, value}}; }
Code Get(Cell cell, Operand peer) {
  return {{.verb = Verb::kGet, .cell = cell, .peer = peer, .buffer = kBuffer}};
}

enum class Style : std::uint8_t { kNoEpochs, kLockAll, kLocks, kFences };

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : dice_(seed) {}

  Sample Run() {
    style_ = dice_.OneOf({Style::kNoEpochs, Style::kLockAll, Style::kLockAll, Style::kLockAll,
                          Style::kLocks, Style::kLocks, Style::kFences});
    const bool threaded = style_ <= Style::kLockAll && dice_.Percent(35);
    sample_.ranks = dice_.Percent(threaded ? 10 : 45) ? 3 : 2;
    symmetric_ = dice_.Percent(55);
    sample_.observes_all_ranks = !symmetric_;
    if (symmetric_ && !threaded && dice_.Percent(50)) {
      sample_.bodies = {{0, sample_.ranks}};
    } else if (symmetric_ || sample_.ranks == 2) {
      sample_.bodies = {{0, 1}, {1, sample_.ranks}};
    } else {
      sample_.bodies = {{0, 1}, {1, 2}, {2, 3}};
    }
    if (style_ == Style::kLockAll) ToAll(Do(Verb::kLock, kAll));
    if (style_ == Style::kFences) ToAll(Do(Verb::kFence));
    if (threaded) AddThreads();
    for (int left = dice_.Between(1, threaded ? 1 : 5 - sample_.ranks); left > 0; --left)
      AddEpisode();
    if (style_ == Style::kLockAll) ToAll(Do(Verb::kUnlock, kAll));
    if (style_ == Style::kFences) ToAll(Do(Verb::kFence));
    if (dice_.Percent(15)) {
      const Cell cell = dice_.OneOf({kX, kA, kG, kOut});
      sample_.finally = Claim(Verb::kAssert);
      sample_.finally[0].cell = cell;
    }
    return sample_;
  }

 private:
  static void To(Body& body, const Code& code) { body.code = body.code + code; }
  void ToAll(const Code& code) {
    for (Body& body : sample_.bodies) To(body, code);
  }
  Code Maybe(int chance, const Code& code) { return dice_.Percent(chance) ? code : Code(); }
  Cell Data() { return dice_.OneOf({kX, kX, kY}); }
  Cell Flag() { return dice_.OneOf({kA, kA, kB}); }
  Cell Global() { return dice_.OneOf({kG, kG, kH}); }
  Operand Number() {
    return dice_.OneOf<Operand>({kZero, kOne, kOne, {.constant = 2}, {Term::kNextR}});
  }

  Operand Peer() {
    if (dice_.Percent(60)) return kZero;
    if (symmetric_) return {Term::kMe};
    return dice_.OneOf<Operand>(
        {{Term::kMe}, {Term::kNeighbour}, kOne, {.constant = sample_.ranks - 1}});
  }

  Code Claim(Verb verb) {
    const Test test = dice_.OneOf({Test::kRIs, Test::kRIsNot, Test::kRIsNot});
    return Testing(verb, test, dice_.Between(0, test == Test::kRIs ? 1 : 2));
  }

  Code Repeat(const Code& body, Test test, int number) {
    const bool as_wait = body.size() == 1 && dice_.Percent(65);
    return Code{{.verb = Verb::kLoop, .strong = as_wait}} + body +
           Testing(Verb::kUntil, test, number);
  }

  Code Epoch(Operand peer, const Code& inside, int exclusive_chance = 65) {
    if (style_ != Style::kLocks) return inside;
    return Code{{.verb = Verb::kLock, .peer = peer, .strong = dice_.Percent(exclusive_chance)}} +
           inside + Do(Verb::kUnlock, peer);
  }

  Code Flush(Operand peer) {
    if (style_ == Style::kFences || dice_.Percent(12)) return {};
    const Verb verb = dice_.Percent(20) ? Verb::kFlushLocal : Verb::kFlush;
    return Do(verb, dice_.Percent(20) ? kAll : peer);
  }

  // Ends the request that `start` makes.
  Code WithRequest(Code start) {
    start.back().request = true;
    if (dice_.Percent(25)) start = start + Local();
    if (dice_.Percent(25)) return start + Repeat(Do(Verb::kTest), Test::kRIs, 1);
    return start + Maybe(35, Do(Verb::kTest)) + Do(Verb::kWait);
  }

  Code Read(Cell cell, Operand peer) {
    if (style_ == Style::kFences) return Get(cell, peer);
    return (dice_.Percent(20) ? WithRequest(Get(cell, peer)) : Get(cell, peer) + Flush(peer)) +
           On(Verb::kLoad, kBuffer);
  }

  Code Increment(Cell cell, Operand peer) {
    const Code read = Read(cell, peer);
    return read + Put(cell, peer, {Term::kNextR}) + Flush(peer);
  }

  Code Atomic(Operand peer) {
    const Cell cell = dice_.Percent(8) ? kX : Flag();
    const Operand value = Number();
    const Operator op = dice_.OneOf({Operator::kSum, Operator::kSum, Operator::kSum, Operator::kMax,
                                     Operator::kReplace, Operator::kReplace});
    if (dice_.Percent(40)) return Accumulate(op, cell, peer, value);
    const Operator fetching = dice_.OneOf({op, op, Operator::kNoOp, Operator::kCas});
    Code code = Fetch(fetching, cell, peer, value, dice_.Below(2));
    if (style_ == Style::kFences || dice_.Percent(15)) code[0].buffer = kBuffer;
    return code;
  }

  Code OneSided(Operand peer) {
    const int kind = dice_.Below(10);
    if (kind < 6) {
      const Code atomic = Atomic(peer);
      return atomic + (dice_.Percent(50) ? Flush(peer) : Code());
    }
    const Cell cell = Data();
    if (kind < 8) return Read(cell, peer);
    Code put = Put(cell, peer, Number());
    if (dice_.Percent(30)) put[0].buffer = dice_.OneOf({kBuffer, kShared, kY});
    if (style_ != Style::kFences && dice_.Percent(20)) put = WithRequest(put);
    return put + Flush(peer);
  }

  Code Local() {
    const int kind = dice_.Below(12);
    if (kind == 0) return Do(Verb::kChoose);
    if (kind == 1) return Claim(Verb::kAssert);
    if (kind == 2) return On(Verb::kAdd, Global());
    const Cell cell = kind < 8 ? Global() : dice_.OneOf({kX, kShared, kShared, kBuffer});
    return dice_.Percent(50) ? On(Verb::kLoad, cell) : On(Verb::kStore, cell, Number());
  }

  Code Guarded() {
    const Cell mutex = dice_.OneOf({kMutex, kMutex, kGlobalMutex});
    const Cell cell = dice_.OneOf({kShared, kShared, kG, kX});
    Code inside = On(Verb::kLoad, cell) + On(Verb::kStore, cell, {Term::kNextR});
    if (style_ == Style::kLockAll && dice_.Percent(40)) inside = OneSided(kZero);
    if (dice_.Percent(20)) {
      const Cell other = mutex == kMutex ? kGlobalMutex : kMutex;
      inside = On(Verb::kMutexLock, other) + inside + On(Verb::kMutexUnlock, other);
    }
    return On(Verb::kMutexLock, mutex) + inside + On(Verb::kMutexUnlock, mutex);
  }

  Code Action() {
    const int kind = dice_.Below(20);
    if (kind < 2) return Guarded();
    if (kind < 4) {
      const Code claim = Claim(Verb::kIf);
      return Maybe(50, Do(Verb::kChoose)) + claim + Action() + Do(Verb::kEnd);
    }
    if (kind == 4)
      return Do(Verb::kChoose) + Claim(dice_.OneOf({Verb::kAssume, Verb::kAssume, Verb::kAssert}));
    if (kind < 8 || style_ == Style::kNoEpochs) return Local();
    const Operand peer = Peer();
    Code code = OneSided(peer);
    if (style_ == Style::kLocks && dice_.Percent(30))
      code = code + (dice_.Percent(50) ? Local() : OneSided(peer));
    code = Epoch(peer, code);
    if (dice_.Percent(12))
      code = code + Claim(dice_.OneOf({Verb::kAssert, Verb::kAssert, Verb::kAssume}));
    return code;
  }

  // A way to tell, and the way to wait for it.
  std::pair<Code, Code> Signal() {
    if (style_ == Style::kNoEpochs || style_ == Style::kFences || dice_.Percent(35)) {
      const Cell cell = Global();
      const Code tell = dice_.Percent(50) ? On(Verb::kAdd, cell) : On(Verb::kStore, cell, kOne);
      return {tell, Await(On(Verb::kLoad, cell))};
    }
    const Cell cell = Flag();
    Code tell = Accumulate(dice_.OneOf({Operator::kSum, Operator::kReplace}), cell, kZero, kOne);
    tell = Epoch(kZero, tell, 30);
    const Code poll = Fetch(Operator::kNoOp, cell, kZero);
    return {tell, dice_.Percent(50) ? Epoch(kZero, Await(poll), 15) : Await(Epoch(kZero, poll))};
  }

  Code Await(const Code& poll) {
    return dice_.Percent(70) ? Repeat(poll, Test::kRIsNot, 0) : Repeat(poll, Test::kRIs, 1);
  }

  // What one actor does before it signals, and another after.
  std::pair<Code, Code> Handover() {
    const auto [tell, await] = Signal();
    Code before = Action();
    Code after = Action();
    if (style_ != Style::kNoEpochs && style_ != Style::kFences && dice_.Percent(60)) {
      before = Epoch(kZero, Put(kX, kZero, kOne) + Flush(kZero), 30);
      const Code flush = dice_.Percent(30) ? Flush(kZero) : Code();
      after = Epoch(kZero, flush + Read(kX, kZero), 30);
    }
    return {before + Maybe(92, tell), await + after};
  }

  void AddThreads() {
    Code inside;
    if (dice_.Percent(55)) {
      const auto [first, second] = Handover();
      const Code ticket = On(Verb::kMutexLock, kMutex) + On(Verb::kLoad, kOut) +
                          On(Verb::kStore, kOut, kOne) + On(Verb::kMutexUnlock, kMutex);
      inside =
          ticket + If(Test::kRIs, 1, second + On(Verb::kLoad, kOut)) + If(Test::kRIs, 0, first);
    } else {
      inside = dice_.Percent(40) ? Guarded() : Action();
      if (dice_.Percent(50)) inside = inside + Action();
    }
    const int threads = inside.size() < 5 && dice_.Percent(40) ? 3 : 2;
    if (dice_.Percent(15)) {
      const bool sends = dice_.Percent(50);
      inside = inside + Message(sends, kOne, 0);
      for (int thread = 0; thread < threads; ++thread)
        To(sample_.bodies[1], Message(!sends, kZero, 0));
    }
    if (style_ == Style::kLockAll && dice_.Percent(50)) inside = inside + Do(Verb::kFlush, kAll);
    To(sample_.bodies[0], Testing(Verb::kThreads, Test::kRIs, threads) + inside + Do(Verb::kEnd));
  }

  Code Message(bool sends, Operand peer, int tag) {
    Code code = {{.verb = sends ? Verb::kSend : Verb::kReceive, .peer = peer, .number = tag}};
    if (sends) {
      code[0].value = Number();
      code[0].strong = dice_.Percent(20);
    } else if (dice_.Percent(25)) {
      code[0].number = -1;
    }
    if (dice_.Percent(30)) code = WithRequest(code);
    return sends ? code : code + Maybe(70, On(Verb::kLoad, kBuffer));
  }

  // All others send to rank 0, which may answer.
  void AddGathering() {
    const bool answers = dice_.Percent(35);
    for (int source = 1; source < sample_.ranks; ++source) {
      const bool wild = dice_.Percent(symmetric_ ? 100 : 65);
      Code code = Message(false, wild ? kAll : Operand{.constant = source}, 0);
      if (answers) code = code + If(Test::kHasK, 0, Message(true, {Term::kK}, 1));
      if (dice_.Percent(15)) code = code + Claim(Verb::kAssert);
      To(sample_.bodies[0], code);
    }
    for (std::size_t body = 1; body < sample_.bodies.size(); ++body) {
      if (dice_.Percent(40)) To(sample_.bodies[body], Action());
      To(sample_.bodies[body], Message(true, kZero, dice_.Percent(5) ? 1 : 0));
      if (answers) To(sample_.bodies[body], Message(false, kZero, 1));
    }
    if (dice_.Percent(40)) To(sample_.bodies[0], Action());
  }

  // Each rank sends to the next, in some order of the two calls.
  void AddRing() {
    for (Body& body : sample_.bodies) {
      Code send = {{.verb = Verb::kSend, .peer = {Term::kNeighbour}, .value = {Term::kMe}}};
      const Code receive = Do(Verb::kReceive, kAll) + On(Verb::kLoad, kBuffer);
      send[0].request = dice_.Percent(40);
      const Code wait = send[0].request ? Do(Verb::kWait) : Code();
      To(body, dice_.Percent(70) ? send + receive + wait : receive + send + wait);
    }
  }

  void AddCollective() {
    const bool broadcasts = dice_.Percent(45);
    const Operand root = {.constant = symmetric_ ? 0 : dice_.Below(sample_.ranks)};
    const Code call = style_ == Style::kFences && dice_.Percent(75) ? Do(Verb::kFence)
                      : broadcasts                                  ? Do(Verb::kBcast, root)
                                                                    : Do(Verb::kBarrier);
    for (Body& body : sample_.bodies) {
      if (dice_.Percent(60)) To(body, Action());
      if (call[0].verb == Verb::kBcast && dice_.Percent(50))
        To(body, On(Verb::kStore, kBuffer, {Term::kNextR}));
      const bool locked = style_ == Style::kLocks && dice_.Percent(30);
      const Code inside = locked && dice_.Percent(50) ? OneSided(kZero) : Code();
      To(body, locked ? Epoch(kZero, inside + call) : call);
      if (dice_.Percent(40)) To(body, On(Verb::kLoad, dice_.OneOf({kBuffer, kBuffer, kX, kA})));
      if (dice_.Percent(40)) To(body, Action());
    }
  }

  // One under a lock of atomics, or under two of MPI's.
  void AddCriticalSection() {
    const Operator op = dice_.OneOf({Operator::kCas, Operator::kReplace});
    for (Body& body : sample_.bodies) {
      Code code = Increment(kX, kZero);
      if (style_ == Style::kLockAll) {
        code = Repeat(Fetch(op, kB, kZero, kOne), Test::kRIs, 0) + code;
        code = code + Maybe(90, Accumulate(Operator::kReplace, kB, kZero, kZero));
      } else if (!symmetric_ && dice_.Percent(50)) {
        const Code second = dice_.Percent(70) ? OneSided(kOne) : Code();
        const bool zero_first = dice_.Percent(60);
        const Code inner = zero_first ? Epoch(kOne, second) : Epoch(kZero, code, 85);
        code = zero_first ? Epoch(kZero, code + inner, 85) : Epoch(kOne, second + inner);
      } else {
        code = Epoch(kZero, code, 85);
      }
      To(body, code);
    }
  }

  // Each rank learns of the one before it in a queue, and tells it or waits for it.
  void AddQueue() {
    const Operand before = {Term::kK};
    const Operator op = dice_.OneOf({Operator::kReplace, Operator::kReplace, Operator::kCas});
    Code then = OneSided(before);
    Code after;
    if (dice_.Percent(40)) {
      then = Await(Fetch(Operator::kNoOp, kB, before)) + then;
      after = Accumulate(Operator::kReplace, kB, {Term::kMe}, kOne);
    } else if (dice_.Percent(40)) {
      after = Fetch(Operator::kNoOp, kWho, kZero) + If(Test::kKIsMe, 0, Action());
    }
    ToAll(Epoch(kZero, Fetch(op, kWho, kZero, {Term::kMe}, -1)) +
          If(Test::kHasK, 0, Epoch(before, then, 30)) +
          (style_ == Style::kLockAll ? after : Code()));
  }

  void AddReferenceCount() {
    sample_.has_box = true;
    Code code = Get(kBox, kZero) + Flush(kZero);
    code = code +
           (dice_.Percent(75) ? Fetch(Operator::kSum, kY, kZero, kOne)
            : dice_.Percent(50)
                ? Accumulate(Operator::kSum, kY, kZero, kOne) + Fetch(Operator::kNoOp, kY, kZero)
                : Fetch(Operator::kNoOp, kY, kZero) +
                      Accumulate(Operator::kReplace, kY, kZero, {Term::kNextR}));
    const int last = sample_.ranks - (dice_.Percent(80) ? 1 : 0);
    ToAll(Epoch(kZero, code, 30) + If(Test::kRIs, last, On(Verb::kFree, kBox)));
  }

  // Each rank swaps a block of its own into a slot, and disposes of the one that it gets.
  void AddPointers() {
    sample_.has_pointers = true;
    const Code free = On(Verb::kFree, kHeap);
    const Code use = (dice_.Percent(50) ? Get(kHeap, kAll) : Put(kHeap, kAll, kOne)) + Flush(kAll);
    Code code = Do(Verb::kAllocate) + Fetch(Operator::kReplace, kSlot, kZero, {Term::kOwnBlock}) +
                If(Test::kHasP, 0, Maybe(70, use) + free);
    if (dice_.Percent(20))
      code = code + Fetch(Operator::kNoOp, kSlot, kZero) +
             If(Test::kHasP, 0, dice_.Percent(50) ? use : free);
    ToAll(code + Maybe(88, Fetch(Operator::kReplace, kSlot, kZero) + If(Test::kHasP, 0, free)));
  }

  void AddEpisode() {
    const bool passive = style_ == Style::kLockAll || style_ == Style::kLocks;
    const bool has_roles = sample_.bodies.size() > 1;
    const int kind = dice_.Below(20);
    if (kind < 3 && has_roles) {
      const auto [first, second] = Handover();
      const int teller = dice_.Below(std::ssize(sample_.bodies));
      for (int body = 0; body < std::ssize(sample_.bodies); ++body)
        To(sample_.bodies[body], body == teller ? first : second);
    } else if (kind >= 3 && kind < 6 && has_roles) {
      AddGathering();
    } else if (kind == 6 && !symmetric_) {
      AddRing();
    } else if (kind >= 7 && kind < (style_ == Style::kFences ? 15 : 10)) {
      AddCollective();
    } else if (kind >= 10 && kind < 12 && passive) {
      AddCriticalSection();
    } else if (kind == 12 && passive) {
      AddQueue();
    } else if (kind == 13 && passive && !sample_.has_box) {
      AddReferenceCount();
    } else if (kind == 14 && style_ == Style::kLockAll && !sample_.has_pointers) {
      AddPointers();
    } else {
      for (Body& body : sample_.bodies) {
        for (int left = dice_.Between(1, 2); left > 0; --left) To(body, Action());
      }
    }
  }

  Dice dice_;
  Sample sample_;
  Style style_ = Style::kNoEpochs;
  bool symmetric_ = false;
};

}  // namespace

Sample Generate(std::uint64_t seed) { return Generator(seed).Run(); }

}  // namespace rmacheck::sample
