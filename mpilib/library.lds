/* Nothing else is exported, so that the program and the library never share a C++ runtime. */
{
  global: rmacheck_open_library;
  local: *;
};
