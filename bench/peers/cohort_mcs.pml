/* ../models/cohort_mcs.rma on two nodes. A rank's reset of its own words, which are as they began,
 * is left out. */
#define N (2 * PER)
#define NIL 255
#define WAIT 255
#define LEADER (_pid / PER)
byte next[N] = NIL, state[N] = WAIT, tail[2] = NIL, gnext[2] = NIL, gstate[2] = WAIT, gtail = NIL;
byte counter;
bit inside;

active [N] proctype rank() {
  byte pred, passes, succ, other;
  d_step { pred = tail[LEADER]; tail[LEADER] = _pid }
  if
  :: d_step { pred != NIL -> next[pred] = _pid; pred = 0 }
     d_step { state[_pid] != WAIT -> passes = state[_pid] }
  :: d_step { pred == NIL -> pred = 0 }
  fi;
  if
  :: d_step { passes == 0 -> gnext[LEADER] = NIL; gstate[LEADER] = WAIT;
       other = gtail; gtail = LEADER }
     if
     :: d_step { other != NIL -> gnext[other] = LEADER; other = 0 }
        gstate[LEADER] != WAIT
     :: d_step { other == NIL -> other = 0 }
     fi
  :: passes != 0
  fi;
  d_step { assert(!inside); inside = 1 }
  d_step { inside = 0; counter++; succ = next[_pid] }
  if
  :: atomic { succ != NIL && passes == 0 -> state[succ] = 1; succ = 0; goto end }
  :: atomic { else -> other = gnext[LEADER]; passes = 0 }
  fi;
  if
  :: d_step { other == NIL && gtail == LEADER -> gtail = NIL; other = 0 }
  :: d_step { other != NIL -> gstate[other] = 1; other = 0 }
  :: other == NIL && gtail != LEADER ->
     d_step { gnext[LEADER] != NIL -> gstate[gnext[LEADER]] = 1; other = 0 }
  fi;
  if
  :: d_step { succ == NIL && tail[LEADER] == _pid -> tail[LEADER] = NIL; succ = 0 }
  :: d_step { succ != NIL -> state[succ] = 0; succ = 0 }
  :: succ == NIL && tail[LEADER] != _pid ->
     d_step { next[_pid] != NIL -> state[next[_pid]] = 0; succ = 0 }
  fi;
end:
  false
}
active proctype last() { timeout -> assert(counter == N) }
