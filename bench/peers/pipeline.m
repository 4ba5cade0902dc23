-- pipeline.pml for Rumur.
const N: 3; ITEMS: 6;
type rank: 0..N-1; count: 0..ITEMS;
var step: array[rank] of enum { TAKE, THANK, STORE, TELL };
    item, filled, emptied: array[rank] of count;
    slots: array[rank] of array[0..1] of count;

startstate begin clear step; clear item; clear filled; clear emptied; clear slots; step[0] := STORE; end;

ruleset r: rank do alias s: step[r]; i: item[r] do
  rule s = TAKE & filled[r] > i ==> begin assert slots[r][i % 2] = i + 1; s := THANK; end;
  rule s = THANK ==> begin
    emptied[r - 1] := i + 1; if r = N - 1 then i := i + 1; s := TAKE; else s := STORE; end; end;
  rule s = STORE & i < ITEMS & emptied[r] + 2 > i ==> begin slots[r + 1][i % 2] := i + 1; s := TELL; end;
  rule s = TELL ==> begin i := i + 1; filled[r + 1] := i; s := r = 0 ? STORE : TAKE; end;
end; end;
