// What a policy may ask of its engine. dagcast/runtime.py describes the same for the user.

#pragma once

#include "native/object.hpp"
#include "schedulers/eviction_policy.hpp"

namespace dagcast::python {

Object wrap(Runtime& runtime);
Object wrap(const MemoryView& memory);
Object wrap(const Shortage& shortage);

}  // namespace dagcast::python
