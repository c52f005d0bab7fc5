#pragma once

namespace clearwood {

/// A GCC vector type. Two doubles fit in a register on every supported CPU, so it needs no run-time dispatch.
using DoublePair = double __attribute__((vector_size(16)));

}  // namespace clearwood
