// The datatypes that the library defines.
#pragma once

#include "recorder/mpi/handles/objects.h"

namespace rmacheck::recorder {

// Those of basic_type.h.
void PredefineBasicTypes(Datatypes& datatypes);

// If `type` is predefined but not in basic_type.h, defines it in the trace by the nearest that is.
void DefineRareType(Objects& objects, EventLog& log, MPI_Datatype type);

// Defines a predefined type as copies of the first of `candidates` that divides its size.
void DefineByNearest(Objects& objects, EventLog& log, MPI_Datatype type,
                     std::initializer_list<MPI_Datatype> candidates);

}  // namespace rmacheck::recorder
