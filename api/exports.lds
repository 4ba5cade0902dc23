/* All else may change from release to release. */
{
  global: *8rmacheck3api2v1*;
  local: *;
};
