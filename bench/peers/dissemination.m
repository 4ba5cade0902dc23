-- dissemination.pml for Rumur.
const N: 3; LOG: N > 16 ? 5 : (N > 8 ? 4 : (N > 4 ? 3 : (N > 2 ? 2 : 1)));
type rank: 0..N-1;
var waits: array[rank] of boolean;
    episode: array[rank] of 0..3;
    round: array[rank] of 0..LOG;
    flags: array[rank] of array[0..1] of array[0..LOG-1] of 0..1;
    cell: array[rank] of array[0..1] of 0..3;

startstate begin clear waits; clear episode; clear round; clear flags; clear cell; end;

ruleset r: rank do alias e: episode[r]; k: round[r] do
  rule !waits[r] & e < 3 ==> begin
    if k = 0 then cell[(r + N - 1) % N][e % 2] := e + 1; end;
    flags[(r + (1 << k)) % N][e % 2][k] := 1 - e / 2 % 2; waits[r] := true; end;
  rule waits[r] & flags[r][e % 2][k] = 1 - e / 2 % 2 ==> begin
    waits[r] := false; k := k + 1;
    if k = LOG then assert cell[r][e % 2] = e + 1; k := 0; e := e + 1; end; end;
end; end;
