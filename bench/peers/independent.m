-- ../models/independent.rma, in the form that lets Rumur treat the ranks as interchangeable.
const N: 3;
type rank: scalarset(N);
var word: array[rank] of 0..3;

startstate begin clear word; end;

ruleset r: rank do rule word[r] < 3 ==> begin word[r] := word[r] + 1; end; end;
