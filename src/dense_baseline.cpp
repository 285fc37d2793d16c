// The heavy routines, for any processor.
#include "core/dense_routines.h"

const plgp::Dense* plgp::baseline_routines() { return &kRoutines; }
