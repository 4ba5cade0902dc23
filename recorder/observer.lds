/* Nothing else is exported, so that the program and the recorder never share a C++ runtime. */
{
  global: rmacheck_start_observer; rmacheck_find_variable;
  local: *;
};
