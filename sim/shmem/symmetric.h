// Symmetric objects: the static variables, the heap, and pointers to other PEs' (rule 48;
// OpenSHMEM 1.5, "Memory Model" and "Memory Management Routines").
#pragma once

#include <optional>

#include "sim/core/step.h"

namespace rmacheck::sim {

// Throws std::invalid_argument unless the calling PE has been initialised.
WindowView UseSymmetricMemory(Step& step);

// Nothing unless the address lies in one of the PE's symmetric objects.
std::optional<SymmetricName> NameOf(const State& state, Rank pe, std::int64_t address);
// Throws std::invalid_argument if the PE has no such object.
std::int64_t AddressAt(const State& state, Rank pe, SymmetricName name);
// The name of the first of the calling PE's `bytes`. These report bytes that are freed or not
// symmetric, and the second then refuses the call.
std::optional<SymmetricName> FindSymmetric(Step& step, const ByteSet& bytes, const char* argument);
SymmetricName RequireSymmetric(Step& step, const ByteSet& bytes, const char* argument);

// The calling PE's part of shmem_init, shmem_malloc and shmem_ptr.
void ExposeStatics(Step& step);
void AllocateSymmetric(Step& step);
void PointAtOtherPe(Step& step);
// Of shmem_free: before its barrier, which the PE has joined, and after it.
void CheckSymmetricFree(Step& step);
void FreeSymmetric(Step& step);

}  // namespace rmacheck::sim
