/* ../models/pipeline.rma. A plain access shares a step with the wait before it. */
#define ITEMS 6
byte slots[2 * N], filled[N], emptied[N];

active [N] proctype rank() {
  byte item;
again:
  if
  :: atomic { _pid > 0 && filled[_pid] > item -> assert(slots[2 * _pid + item % 2] == item + 1) };
     atomic { emptied[_pid - 1] = item + 1;
       if :: _pid == N - 1 -> item++; if :: item < ITEMS -> goto again :: else -> goto end fi
          :: else fi }
     d_step { emptied[_pid] + 2 > item -> slots[2 * _pid + 2 + item % 2] = item + 1 }
  :: d_step { _pid == 0 && emptied[0] + 2 > item -> slots[2 + item % 2] = item + 1 }
  fi;
  atomic { item++; filled[_pid + 1] = item; if :: item < ITEMS -> goto again :: else fi }
end:
  false
}
