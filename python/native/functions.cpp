#include "native/functions.hpp"

#include <algorithm>
#include <memory>

namespace dagcast::python {

/// A capsule owns it, and the Python function holds the capsule.
struct Functions::Function {
  PyMethodDef definition;
  std::vector<const char*> parameters;
  std::function<Object(const Arguments&)> body;

  static Function* in(PyObject* capsule) { return static_cast<Function*>(PyCapsule_GetPointer(capsule, nullptr)); }

  // The values of the named arguments follow the others.
  Arguments match(PyObject* const* values, Py_ssize_t unnamed, PyObject* names) const {
    if (unnamed > std::ssize(parameters))
      throw ArgumentError(fmt::format("it was given {} arguments, but takes {}", unnamed, parameters.size()));
    Arguments arguments{};
    std::copy_n(values, unnamed, arguments.begin());
    for (Py_ssize_t index = 0; names != nullptr && index < PyTuple_Size(names); ++index) {
      const std::string name = to_text(Object::borrow(PyTuple_GetItem(names, index)));
      const auto place =
          static_cast<std::size_t>(std::find(parameters.begin(), parameters.end(), name) - parameters.begin());
      if (place == parameters.size()) throw ArgumentError(fmt::format("it has no parameter '{}'", name));
      if (std::exchange(arguments.at(place), values[unnamed + index]) != nullptr)
        throw ArgumentError(fmt::format("'{}' is given twice", name));
    }
    return arguments;
  }

  static PyObject* call(PyObject* capsule, PyObject* const* values, Py_ssize_t unnamed, PyObject* names) {
    const Function& function = *in(capsule);
    try {
      return function.body(function.match(values, unnamed, names)).release();
    } catch (const PythonError&) {
      return nullptr;
    } catch (const ArgumentError& error) {
      return PyErr_Format(PyExc_TypeError, "%s(): %s", function.definition.ml_name, error.what());
    } catch (const std::out_of_range& error) {
      return PyErr_Format(PyExc_IndexError, "%s", error.what());
    } catch (const std::bad_alloc&) {
      return PyErr_NoMemory();
    } catch (const std::exception& error) {
      return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
    }
  }
};

Functions::Functions() : members_(PyDict_New()) {}

void Functions::set(const char* name, const Object& value) {
  if (PyDict_SetItemString(members_.get(), name, value.get()) != 0) throw PythonError();
}

// A built-in function does not bind to an instance, so it serves as a method as it is.
Object Functions::as_object(const char* class_name) {
  set("__module__", to_python(std::string_view("dagcast.runtime")));
  return Object::import("builtins", "type")(std::string_view(class_name), Object(PyTuple_New(0)), members_)();
}

void Functions::add_untyped(const char* name, std::vector<const char*> parameters,
                            std::function<Object(const Arguments&)> body) {
  // The C API has one type for functions of every convention.
  const auto entry = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&Function::call));  // NOLINT(*-cast*)
  auto function = std::make_unique<Function>(
      Function{{name, entry, METH_FASTCALL | METH_KEYWORDS, nullptr}, std::move(parameters), std::move(body)});
  const Object capsule(PyCapsule_New(function.get(), nullptr, [](PyObject* own) { delete Function::in(own); }));
  set(name, Object(PyCFunction_New(&function.release()->definition, capsule.get())));
}

}  // namespace dagcast::python
