/* ../models/independent.rma. SPIN's reduction sees an array as shared, so the word is a local. */
active [N] proctype rank() {
  byte word, i;
  do
  :: d_step { i < 3 -> assert(word == i); i++; word = i }
  :: else -> break
  od
}
