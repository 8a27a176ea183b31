// Python's objects and their conversions, through the stable ABI alone, so that one wheel serves every Python
// from 3.11.

#pragma once

#include <Python.h>

#include <concepts>
#include <exception>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace dagcast::python {

/// Python's own error is set.
class PythonError : public std::exception {};

/// Owns one reference.
class Object {
 public:
  Object() : Object(Py_NewRef(Py_None)) {}
  /// Takes over what a call of the C API returned, or raises that call's error.
  explicit Object(PyObject* result) : object_(result) {
    if (result == nullptr) throw PythonError();
  }
  Object(const Object& other) : object_(Py_NewRef(other.object_)) {}
  Object(Object&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { Py_XDECREF(object_); }

  /// A null pointer gives None.
  static Object borrow(PyObject* object) { return object == nullptr ? Object() : Object(Py_NewRef(object)); }
  static Object import(const char* module, const char* name) {
    return Object(PyImport_ImportModule(module)).attribute(name);
  }

  PyObject* get() const { return object_; }
  PyObject* release() && { return std::exchange(object_, nullptr); }
  bool is_none() const { return object_ == Py_None; }
  Object attribute(const char* name) const { return Object(PyObject_GetAttrString(object_, name)); }

  template <class... Arguments>
  Object operator()(const Arguments&... arguments) const;

 private:
  PyObject* object_;
};

/// Specialised for each type that goes to Python.
template <class Value>
struct Conversion;

template <class Value>
Object to_python(const Value& value) {
  if constexpr (std::same_as<Value, Object>) {
    return value;
  } else if constexpr (std::same_as<Value, bool>) {
    return Object(PyBool_FromLong(value));
  } else if constexpr (std::signed_integral<Value>) {
    return Object(PyLong_FromLongLong(value));
  } else if constexpr (std::unsigned_integral<Value>) {
    return Object(PyLong_FromUnsignedLongLong(value));
  } else if constexpr (std::floating_point<Value>) {
    return Object(PyFloat_FromDouble(value));
  } else if constexpr (std::convertible_to<Value, std::string_view>) {
    const std::string_view text = value;
    return Object(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
  } else if constexpr (std::ranges::sized_range<Value>) {
    Object list(PyList_New(std::ssize(value)));
    Py_ssize_t index = 0;
    for (const auto& item : value) PyList_SetItem(list.get(), index++, to_python(item).release());
    return list;
  } else {
    return Conversion<Value>::to_python(value);
  }
}

template <class Value>
struct Conversion<std::optional<Value>> {
  static Object to_python(const std::optional<Value>& value) { return value ? python::to_python(*value) : Object(); }
};

template <class... Arguments>
Object Object::operator()(const Arguments&... arguments) const {
  return Object(PyObject_CallFunctionObjArgs(object_, to_python(arguments).get()..., nullptr));
}

/// Empty if the object is not such a number. NumPy's numbers pass.
template <class Number>
std::optional<Number> to_number(PyObject* object) {
  std::optional<Number> number;
  if constexpr (std::same_as<Number, bool>) {
    if (object == Py_None || PyNumber_Check(object) != 0) number = PyObject_IsTrue(object) == 1;
  } else if constexpr (std::floating_point<Number>) {
    number = PyFloat_AsDouble(object);
  } else if (const auto whole = PyLong_AsLongLong(object); std::in_range<Number>(whole)) {
    number = static_cast<Number>(whole);
  }
  if (PyErr_Occurred() == nullptr) return number;
  PyErr_Clear();
  return std::nullopt;
}

/// As UTF-8. Bytes of a file's name that are not UTF-8 come back as they were.
inline std::string to_text(const Object& text) {
  const Object bytes(PyUnicode_AsEncodedString(text.get(), "utf-8", "surrogateescape"));
  return {PyBytes_AsString(bytes.get()), static_cast<std::size_t>(PyBytes_Size(bytes.get()))};
}

inline std::string describe_value(PyObject* object) { return to_text(Object(PyObject_Repr(object))); }

}  // namespace dagcast::python
