{
  global: rmacheck_open_worker; rmacheck_serve;
  local: *;
};
