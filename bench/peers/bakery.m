-- bakery.pml for Rumur.
const N: 3;
type rank: 0..N-1;
var step: array[rank] of enum { BEGIN_, SCAN, CHOSEN, FLAG, TURN, LEAVE, RELEASE, DONE };
    choosing: array[rank] of boolean;
    ticket, mine, other: array[rank] of 0..N+1;
    inside: boolean;

function after(me: rank; n: -1..N): 0..N+1; begin return n + 1 = me ? n + 2 : n + 1; end;

startstate begin
  for r: rank do step[r] := BEGIN_; choosing[r] := false; ticket[r] := 0; mine[r] := 1; other[r] := 0; end;
  inside := false;
end;

ruleset r: rank do alias s: step[r]; o: other[r] do
  rule s = BEGIN_ ==> begin choosing[r] := true; o := after(r, -1); s := SCAN; end;
  rule s = SCAN & o < N ==> begin
    if ticket[o] >= mine[r] then mine[r] := ticket[o] + 1; end; o := after(r, o); end;
  rule s = SCAN & o >= N ==> begin ticket[r] := mine[r]; o := after(r, -1); s := CHOSEN; end;
  rule s = CHOSEN ==> begin choosing[r] := false; s := FLAG; end;
  rule s = FLAG & o < N & !choosing[o] ==> begin s := TURN; end;
  rule s = TURN & (ticket[o] = 0 | ticket[o] * N + o > mine[r] * N + r) ==> begin
    o := after(r, o); s := FLAG; end;
  rule s = FLAG & o >= N ==> begin assert !inside; inside := true; o := 0; mine[r] := 0; s := LEAVE; end;
  rule s = LEAVE ==> begin inside := false; s := RELEASE; end;
  rule s = RELEASE ==> begin ticket[r] := 0; s := DONE; end;
end; end;
