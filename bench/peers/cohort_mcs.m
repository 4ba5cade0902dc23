-- cohort_mcs.pml, with interchangeable nodes. An undefined rank or node is NIL.
const PER: 3;
type
  node: scalarset(2);
  member: 0..PER-1;
  rank: record
    step: enum { SWAP, LINK, AWAIT, QUEUE, JOIN, GRANT, ENTER, LEAVE, PEEK, RELEASE, HAND_UP,
                 DEQUEUE, HAND_OVER, DONE };
    pred, next, succ: member;
    passes: 0..1;
    other: node;
  end;
var
  nodes: array[node] of record ranks: array[member] of rank; tail: member; next: node; granted: boolean; end;
  tail: node;
  inside: boolean;

startstate begin
  for n: node do nodes[n].granted := false; for m: member do nodes[n].ranks[m].step := SWAP; end; end;
  inside := false;
end;

ruleset n: node; m: member do alias home: nodes[n]; me: home.ranks[m]; s: me.step do
  rule s = SWAP ==> begin
    if isundefined(home.tail) then me.passes := 0; s := QUEUE; else me.pred := home.tail; s := LINK; end;
    home.tail := m; end;
  rule s = LINK ==> begin home.ranks[me.pred].next := m; undefine me.pred; s := AWAIT; end;
  rule s = AWAIT & !isundefined(me.passes) ==> begin s := me.passes = 0 ? QUEUE : ENTER; end;
  rule s = QUEUE ==> begin
    undefine home.next; home.granted := false;
    if isundefined(tail) then s := ENTER; else me.other := tail; s := JOIN; end;
    tail := n; end;
  rule s = JOIN ==> begin nodes[me.other].next := n; undefine me.other; s := GRANT; end;
  rule s = GRANT & home.granted ==> begin s := ENTER; end;
  rule s = ENTER ==> begin assert !inside; inside := true; s := LEAVE; end;
  rule s = LEAVE ==> begin
    inside := false; if !isundefined(me.next) then me.succ := me.next; end; s := PEEK; end;
  rule s = PEEK ==> begin
    if !isundefined(me.succ) & me.passes = 0 then
      home.ranks[me.succ].passes := 1; undefine me.succ; s := DONE;
    else s := isundefined(home.next) ? RELEASE : HAND_UP; end;
    undefine me.passes; end;
  rule s = RELEASE ==> begin if tail = n then undefine tail; s := DEQUEUE; else s := HAND_UP; end; end;
  rule s = HAND_UP & !isundefined(home.next) ==> begin nodes[home.next].granted := true; s := DEQUEUE; end;
  rule s = DEQUEUE ==> begin
    if isundefined(me.succ) & home.tail = m then undefine home.tail; s := DONE; else s := HAND_OVER; end;
    undefine me.succ; end;
  rule s = HAND_OVER & !isundefined(me.next) ==> begin home.ranks[me.next].passes := 0; s := DONE; end;
end; end;
