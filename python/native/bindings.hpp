#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace dagcast::python {

namespace py = pybind11;

/// What a policy may ask of its engine. dagcast/runtime.py describes the same for the user.
void bind_runtime(py::module_& module);

}  // namespace dagcast::python
