# Writes OUTPUT with a line STK_OPERATOR(name) for each descriptor defined in SOURCES, so that a
# new operator needs nothing but its own file and cannot be left out.
set(lines "")
foreach(source IN LISTS SOURCES)
  file(STRINGS "${source}" definitions REGEX "^const stk_op stk_op_[a-z0-9_]+ =")
  string(REGEX MATCHALL "stk_op_[a-z0-9_]+" names "${definitions}")
  foreach(name IN LISTS names)
    string(APPEND lines "STK_OPERATOR(${name})\n")
  endforeach()
endforeach()
file(WRITE "${OUTPUT}" "${lines}")
