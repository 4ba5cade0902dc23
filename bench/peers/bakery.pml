/* ../models/bakery.rma step for step. */
byte choosing[N], ticket[N], inside;

active [N] proctype rank() {
  byte mine = 1, other;
  d_step { choosing[_pid] = 1; other = (_pid == 0) }
  do
  :: d_step { other < N ->
       mine = (ticket[other] >= mine -> ticket[other] + 1 : mine);
       other = other + 1 + (other + 1 == _pid) }
  :: atomic { other >= N -> ticket[_pid] = mine; other = (_pid == 0); break }
  od;
  choosing[_pid] = 0;
  do
  :: other < N && choosing[other] == 0 ->
     d_step { ticket[other] == 0 || ticket[other] * N + other > mine * N + _pid ->
       other = other + 1 + (other + 1 == _pid) }
  :: atomic { other >= N -> assert(inside == 0); inside = 1; other = 0; mine = 0; break }
  od;
  inside = 0;
  ticket[_pid] = 0;
end:
  false
}
