-- ms_queue.pml for Rumur.
const ROUNDS: 3; N: 2; NIL: 15;
type word: 0..16*(4*N*ROUNDS); index: 0..N; value: 0..N*ROUNDS-1;
var head, tail: word;
    link: array[index] of word;
    item: array[index] of value;
    taken: array[value] of boolean;
    ranks: array[0..N-1] of record
      step: 0..14; node: index; round: 0..ROUNDS; got: value; h, t, n: word; end;

function bump(old: word; to_: 0..NIL): word; begin return (old / 16 + 1) * 16 + to_; end;

startstate begin
  head := N; tail := N; clear item; clear taken; clear ranks;
  for i: index do link[i] := NIL; end;
  for r: 0..N-1 do ranks[r].node := r; end;
end;

ruleset r: 0..N-1 do alias me: ranks[r]; h: me.h; t: me.t; n: me.n do
  rule me.round < ROUNDS ==> var next: 0..14; begin
    next := me.step + 1;
    switch me.step
    case 0: item[me.node] := r * ROUNDS + me.round;
    case 1: n := link[me.node];
    case 2: link[me.node] := n / 16 * 16 + NIL; n := 0;
    case 3, 9: t := tail;
    case 4: n := link[t % 16];
    case 5: if t != tail then next := 3; end;
    case 6:
      if n % 16 != NIL then if tail = t then tail := bump(t, n % 16); end; next := 3;
      elsif link[t % 16] = n then link[t % 16] := bump(n, me.node); n := 0;
      else next := 3; end;
    case 7: if tail = t then tail := bump(t, me.node); end; me.node := 0;
    case 8: h := head;
    case 10: n := link[h % 16];
    case 11: if h != head then next := 8; else assert n % 16 != NIL; end;
    case 12:
      if h % 16 = t % 16 then if tail = t then tail := bump(t, n % 16); end; next := 8;
      else me.got := item[n % 16]; t := 0; end;
    case 13:
      if head = h then
        head := bump(h, n % 16); assert !taken[me.got]; taken[me.got] := true;
        me.round := me.round + 1; me.node := me.round < ROUNDS ? h % 16 : 0; next := 0;
      else next := 8; end;
    end;
    if next = 0 | next = 3 | next = 8 then h := 0; t := 0; n := 0; me.got := 0; end;
    me.step := next;
  end;
end; end;
