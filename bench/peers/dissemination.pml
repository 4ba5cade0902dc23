/* ../models/dissemination.rma. A plain access shares a step with the atomic beside it. */
#define LOG (N > 16 -> 5 : (N > 8 -> 4 : (N > 4 -> 3 : (N > 2 -> 2 : 1))))
#define FLAG(of) flags[10 * (of) + 5 * (e % 2) + k]
#define SENSE (1 - e / 2 % 2)
byte flags[10 * N];
byte cell[2 * N];

active [N] proctype rank() {
  byte e, k;
again:
  atomic {
    if :: k == 0 -> cell[2 * ((_pid + N - 1) % N) + e % 2] = e + 1 :: else fi;
    FLAG((_pid + (1 << k)) % N) = SENSE }
  atomic { FLAG(_pid) == SENSE -> k++;
    if :: k == LOG -> assert(cell[2 * _pid + e % 2] == e + 1); k = 0; e++ :: else fi;
    if :: e < 3 -> goto again :: else fi }
end:
  false
}
